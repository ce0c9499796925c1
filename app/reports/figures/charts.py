"""The ability against the reference range, success by number of moves, and visits side by side."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from app.models.summary import Ability
from app.reports.figures.drawing import (
    ACCENT,
    BAND,
    INK,
    MUTED,
    RULE,
    Figure,
    figure,
    label,
    line,
    tag,
)
from app.reports.wording import INTERVAL, count, interval, signed

WIDTH = 400
HEIGHT = 160
_LEFT, _RIGHT = 16, WIDTH - 16
_FLOOR = HEIGHT - 44


@dataclass(frozen=True)
class _Axis:
    """Abilities laid between two places. It grows to hold them, so nothing is ever clipped."""

    ticks: range
    left: float

    @classmethod
    def holding(cls, abilities: Iterable[Ability], left: float = _LEFT) -> "_Axis":
        ends = [
            end for a in abilities for end in (a.low, a.high, a.reference_low, a.reference_high)
        ]
        return cls(range(math.floor(min(-4, *ends)), math.ceil(max(3, *ends)) + 1), left)

    def x(self, value: float) -> float:
        share = (value - self.ticks[0]) / (len(self.ticks) - 1)
        return self.left + share * (_RIGHT - self.left)


def ability_chart(ability: Ability) -> Figure:
    axis = _Axis.holding([ability])
    shapes = [*_reference(axis, ability, _FLOOR), *_estimate(axis, ability, 76, ACCENT)]
    return figure(
        shapes,
        WIDTH,
        HEIGHT,
        f"Planning ability {signed(ability.estimate)}, {INTERVAL} {interval(ability)}. The "
        f"reference sample ranges from {signed(ability.reference_low)} to "
        f"{signed(ability.reference_high)}.",
    )


def visits_chart(visits: Sequence[tuple[str, Ability]]) -> Figure:
    """One row for each dated visit. The last is the one reported."""
    axis = _Axis.holding((ability for _, ability in visits), left=100)
    floor = 36 + 42 * len(visits)
    shapes = _reference(axis, visits[-1][1], floor)
    for row, (date, ability) in enumerate(visits):
        y = 58 + 42 * row
        colour = ACCENT if row == len(visits) - 1 else MUTED
        shapes += [
            label(date, 0, y + 4, "start", fill=colour),
            *_estimate(axis, ability, y, colour),
        ]
    told = "; ".join(f"{date}: {signed(ability.estimate)}" for date, ability in visits)
    return figure(shapes, WIDTH, floor + 44, f"Planning ability at each visit. {told}.")


class Bar(NamedTuple):
    share: float
    text: str
    tried: bool


def success_chart(success: Mapping[int, Bar]) -> Figure:
    """By minimum moves. A bar is hollow where no problem of that length was tried."""
    pitch = min(64, (_RIGHT - _LEFT) / len(success))
    first = (WIDTH - pitch * (len(success) - 1)) / 2
    shapes = []
    for place, (moves, (share, text, tried)) in enumerate(sorted(success.items())):
        x, height = first + place * pitch, share * (_FLOOR - 22)
        bar = tag(
            "rect",
            x=x - pitch * 0.32,
            y=_FLOOR - height,
            width=pitch * 0.64,
            height=height,
            fill=ACCENT if tried else "none",
            stroke=ACCENT,
            stroke_dasharray=None if tried else "3 2",
        )
        shapes += [
            bar,
            label(text, x, _FLOOR - height - 6, fill=INK),
            label(str(moves), x, _FLOOR + 19),
        ]
    shapes += [
        line(_LEFT, _FLOOR, _RIGHT, _FLOOR, MUTED),
        label("Fewest moves needed", WIDTH / 2, _FLOOR + 39),
    ]
    told = "; ".join(f"{count(n, 'move')}: {success[n].text}" for n in sorted(success))
    return figure(shapes, WIDTH, HEIGHT, f"Solved in the fewest moves. {told}.")


def _reference(axis: _Axis, ability: Ability, floor: float) -> list[Markup]:
    low, high = axis.x(ability.reference_low), axis.x(ability.reference_high)
    shapes = [
        tag("rect", x=low, y=22, width=high - low, height=floor - 22, fill=BAND),
        label("Range of the reference sample", min((low + high) / 2, WIDTH - 100), 15),
        line(axis.x(0), 22, axis.x(0), floor, RULE, stroke_width=1.5),
        line(axis.left, floor, _RIGHT, floor, MUTED),
        label("Standard deviations from the reference mean", (axis.left + _RIGHT) / 2, floor + 39),
    ]
    for tick in axis.ticks:
        x = axis.x(tick)
        shapes += [line(x, floor, x, floor + 4, MUTED), label(signed(tick, 0), x, floor + 19)]
    return shapes


def _estimate(axis: _Axis, ability: Ability, y: float, colour: str) -> list[Markup]:
    low, middle, high = map(axis.x, (ability.low, ability.estimate, ability.high))
    return [
        line(low, y, high, y, colour, stroke_width=3),
        *(line(x, y - 6, x, y + 6, colour, stroke_width=2) for x in (low, high)),
        tag("circle", cx=middle, cy=y, r=7, fill=colour, stroke="#fff", stroke_width=2),
        label(signed(ability.estimate), middle, y - 13, fill=colour, font_weight=700, font_size=15),
    ]
