"""The list of model families, and how a protocol file names one."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from app.models.ability.parameters import AbilityParameters
from app.models.ability_v1.parameters import AbilityV1Parameters
from app.models.family import Parameters
from app.models.uniform.parameters import UniformParameters

FAMILIES: dict[str, type[Parameters]] = {
    "uniform": UniformParameters,
    "ability": AbilityParameters,
}
"""This is the family that a calibration fits, by the name of its prior."""


def _family_of(model: Any) -> Any:
    """Release 1.0.0 called its own model the ability prior too, and wrote no `scale`."""
    fields = model if isinstance(model, dict) else getattr(model, "__dict__", {})
    prior = fields.get("prior")
    return "ability-1.0" if prior == "ability" and "scale" not in fields else str(prior)


AnyParameters = Annotated[
    Annotated[UniformParameters, Tag("uniform")]
    | Annotated[AbilityParameters, Tag("ability")]
    | Annotated[AbilityV1Parameters, Tag("ability-1.0")],
    Discriminator(
        _family_of,
        custom_error_type="unknown_prior",
        custom_error_message=f"prior must be one of {', '.join(FAMILIES)}",
    ),
]
