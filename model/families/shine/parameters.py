"""The parameters of SHINE."""

from typing import Literal

from pydantic import Field

from model.settings import GraphModelSettings, WordFeatures

__all__ = ["ShineSettings"]


class ShineSettings(GraphModelSettings):
    """SHINE, with the defaults of its paper."""

    augmentation: Literal["none"] = "none"
    hidden_size: int = Field(default=200, ge=2, le=4096)
    word_features: WordFeatures = "one_hot_and_pretrained"
    edge_threshold: float = Field(default=2.5, ge=0, le=3)
    document_layer: Literal["gcn", "none", "label_propagation", "single_gnn"] = "gcn"
    document_neighbours: int = Field(default=5, ge=0)
    refresh_every: int = Field(default=40, ge=1)
