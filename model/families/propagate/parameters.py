"""The parameters of `propagate`."""

from typing import Literal

from pydantic import Field

from model.settings import NetworkSettings

__all__ = ["PropagateSettings"]


class PropagateSettings(NetworkSettings):
    """A linear head on text vectors that are smoothed over their neighbour graph."""

    augmentation: Literal["none"] = "none"
    word_graph: bool = False
    text_smoothing: int = Field(default=8, ge=0, le=64)
    learning_rate: float = Field(default=0.02, gt=0)
    weight_decay: float = Field(default=1e-4, ge=0)
    dropout: float = Field(default=0.2, ge=0, le=0.99)
    self_training: float = Field(default=0.0, ge=0, description="Weight of the loss on its own labels")
    confidence: float = Field(default=0.7, ge=0, lt=1, description="Least probability of a label in `self_training`")
