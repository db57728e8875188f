"""Settings of the gate on a planner model's rewordings."""

from typing import Annotated, Literal

from pydantic import Field

from vlb.config.base import WeightSource
from vlb.config.models import Device, Weights


class EntailmentGate(Weights):
    """A planner model's rewording and its question must each entail the other."""

    name: Literal["entailment"]
    model: WeightSource = "cross-encoder/nli-deberta-v3-small"
    """A text classifier that has the label `entailment`."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.85
    """The lowest accepted probability, in each direction. It was set for the default model."""
    device: Device = "auto"
    """Where it runs."""
