"""The parts of a protocol file that do not depend on its prior."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_PROBLEMS = 2_000
MAX_MOVES = 20_000
MAX_SAMPLES = 20
MAX_WAIT_MS = 3_600_000

Count = Annotated[int, Field(ge=1)]
Probability = Annotated[float, Field(ge=0, le=1)]
BoardName = Annotated[str, Field(pattern=r"^[^>\x00-\x1f]{1,100}$")]
ProblemName = Annotated[str, Field(max_length=201, description="start>goal")]
Problems = Annotated[tuple[ProblemName, ...], Field(max_length=MAX_PROBLEMS)]
Prose = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        populate_by_name=True,
        use_attribute_docstrings=True,
    )


class Graph(Part):
    """Any finite problem space."""

    moves: Annotated[tuple[tuple[BoardName, BoardName], ...], Field(max_length=MAX_MOVES)]
    """Pairs of states. A move that can be undone is listed both ways."""


class Stop(Part):
    """The test ends when one of the rules given is met, or when no problem is left."""

    modal_probability: Annotated[float, Field(gt=0, le=1)] | None = None
    """The paper's rule: one state is more probable than this."""
    single_mode: bool = False
    """The paper's suggested rule: one state is more probable than every other."""
    expected_mistakes: Annotated[float, Field(gt=0)] | None = None
    """The knowledge state is expected to be wrong about no more problems than this."""
    standard_error: Annotated[float, Field(gt=0)] | None = None
    """The ability's posterior standard deviation is no more than this."""
    min_problems: Annotated[int, Field(ge=1, le=MAX_PROBLEMS)] = 1
    """No rule on precision applies before this many."""
    max_problems: Annotated[int, Field(ge=1, le=MAX_PROBLEMS)] | None = None
    discontinue_after: Annotated[int, Field(ge=1, le=MAX_PROBLEMS)] | None = None
    """From this many problems on, end the test of someone who is at chance level, with the
    ability's whole interval below the reference range."""


class Pacing(Part):
    """Limits on selection by information. Each gives way when no problem is left within it."""

    fewest_moves: Count = 1
    most_moves: Count | None = None
    first_moves: Count | None = None
    """The first problem has at most this many."""
    largest_step: Count | None = None
    """In moves, from one problem to the next."""
    goal_gap: Annotated[int, Field(ge=0, le=MAX_PROBLEMS)] = 0
    """So many problems lie between two with the same goal."""


class Sample(Part):
    name: Prose
    people: Count
    trails: Count
    mean: float | None = None
    deviation: float | None = None
    """Of ability, on the reference sample's scale."""


class Calibration(Part):
    """Where the parameters come from."""

    population: Prose = ""
    """Who the reference sample are, in words that follow "compared with"."""
    credit: Prose = ""
    reference: Sample
    others: Annotated[tuple[Sample, ...], Field(max_length=MAX_SAMPLES)] = ()
    """Samples that informed the problems' difficulty, but not the scale."""
    loss_per_trail: float
    """In nats, on the reference sample itself, for errors or not up to the first error."""
    started_from: Prose | None = None
    """The version of the protocol towards which the parameters were shrunk."""
    fastest_move_ms: Annotated[int, Field(ge=0)] | None = None
    """The lowest median time per move of anyone in the samples. A recalibration keeps it."""


class Administration(Part):
    """How the problems are given. The defaults are the paper's."""

    trial_ends: Literal["first_error", "goal"] = "first_error"
    extra_moves: Annotated[int, Field(ge=0, le=200)] | None = None
    """The move cap: a trial ends this many moves past its minimum."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 1
    """At solving in the minimum. With more than one, they are scored as Krikorian's points."""
    give_up_after_ms: Annotated[int, Field(ge=0, le=MAX_WAIT_MS)] | None = None
    """After this long on one problem, the patient's screen offers "I can't do this one"."""
    time_limit_ms: Annotated[int, Field(ge=1000, le=MAX_WAIT_MS)] | None = None
    """After this long on one problem, the patient's screen ends the trial as a failure."""
    announce_minimum: bool = False
    feedback: bool = False
    """Say after each trial whether it was solved, and in the fewest moves."""
    recolour: bool = True
    practice: Problems = ()
    """As they are shown. If none are given, four easy problems with another goal are used."""
