"""The result of an assessment or of one visit in a trails file.

It holds no name, date or free text, and problems in it are canonical, as `start>goal`.
"""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from app.assessment.events import STUCK, Ending, Phase, StopRule
from app.models.summary import Ability, PlanningEvidence, Profile
from app.puzzles.space import Board
from app.puzzles.towers import Violation

Flag = Literal[
    "chance_level",
    "too_few_problems",
    "implausible_speed",
    "poor_fit",
    "outside_reference_range",
    "partial",
    "discontinued",
    "interrupted",
    "skipped_problems",
    "practice_not_passed",
    "late_moves",
    "problems_outside_protocol",
]


class MoveRecord(BaseModel):
    board: Board = Field(description="The board after it.")
    from_peg: int | None = None
    to_peg: int | None = None
    time_ms: int | None = None
    lift_ms: int | None = None
    input: str | None = None
    outcome: Literal["closer", "error", "put_back"] | Violation


class TrialRecord(BaseModel):
    """One trial in the colours that the person saw, and its classic measures."""

    number: int
    phase: Phase
    attempt: int
    problem: str
    start: Board
    goal: Board
    minimum_moves: int
    moves: list[MoveRecord] = Field(description="With put-backs and rule violations, in order.")
    ending: Ending | Literal["unsolved"] | None = Field(
        description="Null while under way; `unsolved` where a file does not say why it ended."
    )
    legal_moves: int
    solved: bool
    minimal: bool
    first_error: int | None = Field(description="Index into `moves`.")
    violations: int | None = Field(description="Null from a file that cannot show them.")
    put_backs: int
    planning_ms: int | None = Field(description="Until the first lift, or else the first drop.")
    execution_ms: int | None = Field(description="From then until the last move.")
    duration_ms: int | None = Field(
        default=None, description="The time sat: from when the trial was shown until it ended."
    )
    gap_ms: int = Field(description="Time away, which no other time includes.")
    hints: int = Field(description="How often the next move was shown, in training.")
    replays: int = Field(default=0, description="How often a whole solution was asked for.")

    @property
    def stuck(self) -> bool:
        """The patient gave up, could not solve it or ran out of time. That is a failure."""
        return self.ending in STUCK

    @property
    def ended(self) -> bool:
        """A trial under way, or cut off by stopping the test, is neither solved nor failed."""
        return self.ending not in (None, "stopped")

    @property
    def gives_evidence(self) -> bool:
        return self.legal_moves > 0 or self.stuck


class Classic(BaseModel):
    """Over the first attempts of the test phase. Times are medians per trial."""

    problems: int
    solved: int
    solved_in_minimum: int
    excess_moves: int = Field(description="Beyond the minimum, in the solved trials.")
    planning_ms: int | None
    execution_ms: int | None
    rule_violations: int | None = Field(description="Null from a file that cannot show them.")
    later_rule_violations: int | None = Field(
        default=None, description="In second and later attempts, if the protocol allows them."
    )
    put_backs: int
    movement_ms: int | None = Field(description="For one copied move, if that phase was given.")
    thinking_ms: int | None = Field(description="Each move's time beyond `movement_ms`, summed.")
    points: int | None = Field(
        description="Krikorian's score, if the protocol allows attempts and each one due was given."
    )
    maximum_points: int | None


class ProtocolStamp(BaseModel):
    name: str
    version: str = Field(description="A digest of the protocol's content.")
    scale: str | None = Field(description="Abilities compare only where this is the same.")
    rules: str | None = Field(
        default=None,
        description="How the problems were given. Tests under other rules are not compared.",
    )
    read_anew: bool = Field(
        default=False,
        description="The protocol's own model is superseded, and the default one read the moves.",
    )


class Estimate(BaseModel):
    """What is stored after each problem, and what the examiner's console shows."""

    mastery: dict[str, float]
    knowledge_state: list[str]
    ability: Ability | None


class Result(Estimate):
    participant: str | None = None
    visit: str | None = None
    protocol: ProtocolStamp
    superseded: bool = Field(
        default=False, description="It comes from release 1.0.0's ability model."
    )
    inner_fringe: list[str]
    outer_fringe: list[str]
    tried: list[str] = Field(description="The rest of `mastery` is inferred.")
    modal_probability: float | None
    entropy_bits: float | None
    expected_mistakes: float = Field(description="Problems that the state has on the wrong side.")
    log_likelihood: float
    success_by_moves: dict[int, float] = Field(
        description="The expected share of minimal solutions, by the problems' minimum moves."
    )
    planning: PlanningEvidence | None
    profile: Profile | None = Field(default=None, description="Null without times.")
    flags: list[Flag]
    ended_by: StopRule | Literal["examiner"] | None
    classic: Classic
    trials: list[TrialRecord]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def measured(self) -> bool:
        """Until a problem has been played to its end, the figures are little but the prior."""
        return any(
            trial.problem in self.tried and trial.phase == "test" and trial.gives_evidence
            for trial in self.trials
            if trial.ended
        )
