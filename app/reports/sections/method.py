"""How the result was reached, and whom it is compared with, all read from the pinned protocol."""

from typing import NamedTuple

from app.assessment.result import Result
from app.protocols.parts import Sample
from app.protocols.schema import Protocol
from app.reports.document import Section, Terms
from app.reports.wording import INTERVAL, count, listed


class Style(NamedTuple):
    title: str
    meaning: str


STYLES = {
    "pre": Style("Pre-planning", "planning the whole solution before the first move"),
    "interim": Style("Interim planning", "planning afresh from each board on the way"),
    "mixed": Style("Mixed planning", "planning both before the first move and on the way"),
    "dichotomous": Style("Dichotomous", "knowing only whether each problem was solved"),
}
_ENDED_BY = {
    "precision": "The test ended when the estimate met the protocol's stop rule.",
    "maximum_length": "The test ended at the protocol's maximum length.",
    "no_problem_left": "The test ended when every problem had been given.",
    "discontinued": "The test ended by the protocol's discontinue rule.",
    "examiner": "The examiner stopped the test.",
    None: "The test has not ended.",
}


def limits(protocol: Protocol, result: Result) -> str:
    calibration = protocol.calibration
    if not (calibration and calibration.population):
        reference = "This protocol does not say whom its parameters were fitted to."
    elif result.ability:
        reference = (
            f"The reference sample is {calibration.population}. It is not matched to the patient "
            "for age or education."
        )
    else:
        reference = f"The model was fitted to {calibration.population}."
    return f"{reference} There are no clinical norms, and this result is not a diagnosis."


def method_section(protocol: Protocol, result: Result) -> Section:
    stamp = result.protocol
    scale = f", scale {stamp.scale}" if stamp.scale else ""
    entries = {
        "Protocol": "\n".join(
            filter(None, [f"{stamp.name}, version {stamp.version}{scale}", protocol.description])
        ),
        "Task": _task(protocol),
        "Choice of problems": f"{_choice(protocol)} {_ENDED_BY[result.ended_by]}",
        "Model": _model(protocol, result),
        "Reference": limits(protocol, result),
    }
    if calibration := protocol.calibration:
        fitted = f"{_sample(calibration.reference)}."
        if calibration.others:
            others = listed([_sample(other) for other in calibration.others])
            fitted += f" The problems' difficulty also draws on {others}."
        entries["Calibration"] = f"{fitted} {calibration.credit}".strip()
    return Section("method", "Method", [Terms(list(entries.items()))])


def _sample(sample: Sample) -> str:
    return f"{count(sample.trails, 'trail')} of {sample.people:,} people"


def _task(protocol: Protocol) -> str:
    given = protocol.administration
    ends = "at the goal" + (" or the first error" if given.trial_ends == "first_error" else "")
    if given.extra_moves is not None:
        past = f"{count(given.extra_moves, 'move')} past" if given.extra_moves else "at"
        ends += f", or {past} the minimum"
    sentences = [
        "Three balls are moved, one at a time, from a start to a goal in the fewest moves.",
        f"A trial ends {ends}.",
        f"Each problem allows {given.attempts} attempts." if given.attempts > 1 else "",
        f"The patient is {'' if given.announce_minimum else 'not '}told the minimum.",
        "An error is a legal move that does not bring the board closer to the goal.",
    ]
    return " ".join(filter(None, sentences))


def _choice(protocol: Protocol) -> str:
    if protocol.select == "fixed":
        return "Everyone gets the same problems in the same order."
    return "Each problem is chosen from the moves so far, to tell the most about this patient."


def _model(protocol: Protocol, result: Result) -> str:
    style = STYLES[protocol.model.planning]
    prior = (
        f"One planning ability links all problems; the {INTERVAL} is a Bayesian credible interval."
        if result.ability
        else "Beforehand every knowledge state is equally likely, so no ability is estimated."
    )
    return (
        "A knowledge state is the set of problems that a person can plan. Its probability is "
        "computed exactly from the first attempts, allowing for slips and lucky moves, under the "
        f"assumption of {style.meaning}. {prior}"
    )
