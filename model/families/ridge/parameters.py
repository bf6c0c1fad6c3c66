"""The parameters of `ridge`."""

from typing import Literal

from pydantic import Field

from model.settings import Settings

__all__ = ["RidgeSettings"]


class RidgeSettings(Settings):
    """Its penalty and its temperature are none of these: it finds them itself."""

    word_graph: Literal[False] = False
    pos_graph: Literal[False] = False
    entity_graph: Literal[False] = False
    text_view: Literal[True] = True
    augmentation: Literal["none"] = "none"
    name_view: bool = True

    text_neighbours: int = Field(default=15, ge=1, le=64)
    text_smoothing: int = Field(default=0, ge=0, le=64)
    locality: float = Field(default=0.5, gt=0, le=50)
    balance: float = Field(default=0.5, ge=0, le=1)
