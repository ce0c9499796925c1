"""Says in words what a norm is, for the command line and the admin's pages."""

from collections.abc import Sequence

from babel.lists import format_list

from app.norms.kinds.base import BaseNorm
from app.norms.norm_set import GroupCheck, Norm

CHECK_COLUMNS = ("Group", "People", "Below 5th", "Below 50th", "Above 95th", "More needed")

_METHODS = {
    "curves": "Smooth curves fitted to",
    "controls": "Crawford and Howell's method with",
    "means": "A table of means and standard deviations of",
    "percentiles": "A table of percentiles of",
    "equation": "A regression equation from",
}


def method_of(norm: Norm) -> str:
    ages = f" aged {norm.ages}" if norm.ages else ""
    education = f", with {norm.education} years of education" if norm.education else ""
    return f"{_METHODS[norm.kind]} {norm.people:,} people{ages}{education}. {adjustment_of(norm)}"


def adjustment_of(norm: BaseNorm) -> str:
    adjusted = f"Adjusted for {format_list(norm.adjusts_for, locale='en_GB')}"
    if "age" in norm.adjusts_for:
        return f"{adjusted}."
    return f"{adjusted}, but not for age." if norm.adjusts_for else "Not adjusted for age."


def check_rows(checks: Sequence[GroupCheck]) -> list[list[str]]:
    """Returns the rows that go under `CHECK_COLUMNS`."""
    return [
        [
            f"{check.variable.capitalize()} {check.span}" if check.variable else "Everyone",
            f"{check.people:,}",
            *(
                "-" if share is None else f"{share:.0f}%"
                for share in (check.below_5th, check.below_50th, check.above_95th)
            ),
            f"about {check.more_needed}" if check.more_needed else "none",
        ]
        for check in checks
    ]
