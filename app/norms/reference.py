"""The default norm set: the volunteers who define the scale of the shipped `standard` protocol.

It is never taken from a clinic's own calibration, whose zero is the average of its patients.
"""

from functools import cache

from app.norms.kinds.base import Span
from app.norms.kinds.single_case import ControlGroup
from app.norms.norm_set import Conditions, NormSet
from app.norms.scores import ON_THE_SCALE
from app.protocols.library import DEFAULT, shipped

REFERENCE_ID = "reference"
ADULT = 18


@cache
def reference() -> NormSet:
    protocol = shipped(DEFAULT)
    calibration = protocol.calibration
    assert calibration
    # Each of these scores is defined to have mean 0 and standard deviation 1 in the reference.
    norm = ControlGroup(
        people=calibration.reference.people, mean=0, sd=1, ages=Span(start=ADULT), age_optional=True
    )
    return NormSet(
        name="Adult volunteers",
        population=calibration.population,
        source=calibration.credit,
        licence="MIT, as Towerpath",
        conditions=Conditions.of(protocol),
        norms=dict.fromkeys(ON_THE_SCALE, norm),
    )
