"""Each validity flag in plain words."""

from typing import NamedTuple

from app.assessment.result import Flag


class Wording(NamedTuple):
    title: str
    meaning: str
    clause: str
    """Ends the sentence "Read this result with caution: ..."."""


FLAGS: dict[Flag, Wording] = {
    "chance_level": Wording(
        "Chance level",
        "The moves were no better than random ones. Check comprehension, vision and effort.",
        "the moves were no better than random ones",
    ),
    "too_few_problems": Wording(
        "Too few problems",
        "The result leans on the model's assumptions more than on the patient's moves.",
        "too few problems were finished for a dependable estimate",
    ),
    "implausible_speed": Wording(
        "Implausible speed",
        "The moves came faster than those of anyone in the calibration samples.",
        "the moves came implausibly fast",
    ),
    "poor_fit": Wording(
        "Unusual pattern",
        "The errors do not follow the problems' difficulty, as the model expects them to.",
        "the errors do not follow the problems' difficulty",
    ),
    "outside_reference_range": Wording(
        "Outside the reference range",
        "Nobody in the reference sample lay this far out, so the figure is an extrapolation.",
        "the estimate is an extrapolation",
    ),
    "partial": Wording(
        "Partial",
        "The test did not reach its planned end.",
        "the test is incomplete",
    ),
    "discontinued": Wording(
        "Discontinued",
        "The protocol's discontinue rule ended the test early.",
        "the discontinue rule ended the test early",
    ),
    "interrupted": Wording(
        "Interrupted",
        "The page was left or reloaded, or the connection dropped. Time away is not counted.",
        "the test was interrupted",
    ),
    "skipped_problems": Wording(
        "Skipped problems",
        "Only the moves made until the examiner ended a problem count. A skip is no failure.",
        "skipped problems may have left the estimate too high",
    ),
    "practice_not_passed": Wording(
        "Practice not passed",
        "The patient may not have understood the rules.",
        "the practice problems were not passed",
    ),
    "late_moves": Wording(
        "Late moves",
        "Some moves arrived after their problem had ended. They are stored, and not scored.",
        "some moves arrived too late to be scored",
    ),
    "problems_outside_protocol": Wording(
        "Problems outside the protocol",
        "The model does not cover some of the problems, and leaves them out.",
        "the model does not cover every problem given",
    ),
}
