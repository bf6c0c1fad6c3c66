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
    edge_threshold: float = Field(default=2.5, ge=0, le=3, description="δ_s, the least similarity of joined texts")
    document_layer: Literal["gcn", "none", "label_propagation", "single_gnn"] = Field(
        default="gcn", description="What runs on the graph of texts: `gcn`, `none`, `label_propagation` or `single_gnn`"
    )
    document_neighbours: int = Field(default=5, ge=0, description="Edges that a text keeps; 0 is exact")
    refresh_every: int = Field(
        default=40, ge=1, description="Steps between choices of the texts' edges; 1 is exact if `validate_every` is 1"
    )
