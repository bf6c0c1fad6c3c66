"""The settings that families share, with their defaults and valid ranges. docs/search-spaces.md explains each."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graphs.views.options import GraphOptions

__all__ = ["GRAPH_MODEL_SPACE", "REGULARISERS", "GraphModelSettings", "NetworkSettings", "Settings", "WordFeatures"]


# The ranges that the default spaces of several families share.
REGULARISERS = {"dropout": {"low": 0.0, "high": 0.8}, "weight_decay": {"low": 1e-6, "high": 0.01, "log": True}}
GRAPH_MODEL_SPACE = {
    "learning_rate": {"low": 0.0005, "high": 0.01, "log": True},
    **REGULARISERS,
    "text_view": [True, False],
    "text_weight": {"low": 0.7, "high": 4.0, "log": True, "when": {"text_view": True}},
    "text_neighbours": {"low": 5, "high": 40, "log": True, "when": {"text_view": True}},
    "text_smoothing": {"low": 0, "high": 16, "when": {"text_view": True}},
}

WordFeatures = Literal["pretrained", "one_hot", "one_hot_and_pretrained"]


class Settings(GraphOptions):
    """The base of every family's parameters. The graph options among them say which views it gets."""

    @model_validator(mode="after")
    def _has_a_view(self) -> Self:
        if not (self.word_graph or self.pos_graph or self.entity_graph or self.text_view):
            raise ValueError("one of word_graph, pos_graph, entity_graph and text_view must be true")
        return self


class NetworkSettings(Settings):
    """What the families that are trained by gradients share."""

    text_weight: float = Field(default=1.0, gt=0)
    text_neighbours: int = Field(default=15, ge=1, le=64)
    text_smoothing: int = Field(default=2, ge=0, le=64)

    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
    dropout: float = Field(default=0.5, ge=0, le=0.99)
    max_steps: int = Field(default=1000, ge=1)
    validate_every: int = Field(default=10, ge=1)
    patience: int = Field(default=5, ge=1)
    mistake_weight: float = Field(default=0.0, ge=0)

    # Approximations; 0 or false turns each off.
    label_batch: int = Field(default=256, ge=0)
    fast_matmul: bool = True


class GraphModelSettings(NetworkSettings):
    """The settings of `model.nn.embedding.TextEmbedding`."""

    hidden_size: int = Field(default=128, ge=2, le=4096)
    activation: Literal["relu", "none"] = "relu"
    word_features: WordFeatures = "pretrained"
    word_gnn: bool = True
