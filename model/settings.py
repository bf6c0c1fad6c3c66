"""The settings that families share, with their defaults and valid ranges."""

from typing import Literal

from pydantic import Field

from graphs.views.choice import ViewChoice
from graphs.views.vector import MOST_NEIGHBOURS

__all__ = [
    "GRAPH_MODEL_SPACE",
    "QUICK_STOPPING",
    "REGULARISERS",
    "GraphModelSettings",
    "NetworkSettings",
    "Settings",
    "SmoothingSettings",
]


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
QUICK_STOPPING = {"max_steps": 400, "validate_every": 20}  # for many classes, where validating is slow

WordFeatures = Literal["pretrained", "one_hot", "one_hot_and_pretrained"]


class Settings(ViewChoice):
    """The base of every family's own parameters. A config also has those of the views that the family takes."""


class SmoothingSettings(Settings):
    """The text view's vectors are averaged with those of their neighbours, for some rounds."""

    text_neighbours: int = Field(
        default=15, ge=1, le=MOST_NEIGHBOURS, description="Nearest texts that a vector is smoothed with"
    )
    text_smoothing: int = Field(default=2, ge=0, le=64, description="Rounds of smoothing")


class NetworkSettings(SmoothingSettings):
    """What the families that are trained by gradients share."""

    text_weight: float = Field(default=1.0, gt=0, description="Length of the text view, where each graph has 1")
    learning_rate: float = Field(default=1e-3, gt=0, description="Adam's learning rate")
    weight_decay: float = Field(default=0.0, ge=0, description="Adam's L2 penalty")
    dropout: float = Field(default=0.5, ge=0, le=0.99, description="Dropout rate")
    max_steps: int = Field(default=1000, ge=1, description="Most training steps")
    validate_every: int = Field(default=10, ge=1, description="Steps between validations")
    patience: int = Field(default=5, ge=1, description="Validations without gain before stopping")
    mistake_weight: float = Field(default=0.0, ge=0, description="Weight of mistakes in choosing the checkpoint")
    balance: float = Field(default=0.5, ge=0, le=1, description="Help for rare classes, from 0 to 1")

    label_batch: int = Field(default=256, ge=0, description="Labelled texts in a step; 0 is exact")
    fast_matmul: bool = Field(default=True, description="Multiply in TF32 or bfloat16; false is exact")


class GraphModelSettings(NetworkSettings):
    """The settings of `model.nn.embedding.TextEmbedding`."""

    balance: float = Field(default=0.75, ge=0, le=1)  # they learn few texts by heart, so a head start does less
    hidden_size: int = Field(default=128, ge=2, le=4096, description="Width of the graph layers")
    activation: Literal["relu", "none"] = Field(
        default="relu", description="Between the graph layers: `relu` or `none`"
    )
    word_features: WordFeatures = Field(
        default="pretrained", description="`pretrained`, `one_hot` or `one_hot_and_pretrained`"
    )
    word_gnn: bool = Field(default=True, description="If false, features are pooled without convolution")
