"""The options that shape the arrays."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

__all__ = ["DEFAULT_ENCODER", "NONE", "WORDNET", "GraphOptions"]

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NONE = "none"
WORDNET = "wordnet"


class GraphOptions(BaseModel):
    """Which views of a corpus to build, and how. docs/search-spaces.md explains each option."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    word_graph: bool = True
    pos_graph: bool = True
    entity_graph: bool = True
    text_view: bool = False

    encoder: str = DEFAULT_ENCODER
    word_vectors: str | None = None
    entities: str = WORDNET
    augmentation: Literal["none", "wordnet", "deletion", "context"] = "none"
    context_model: str = "distilbert/distilbert-base-uncased"

    pmi_window: int = Field(default=5, ge=2, le=50)
    min_count: PositiveInt | Literal["auto"] = "auto"
    drop_stop_words: bool = True

    # Approximations; 0 turns each off.
    graph_neighbours: int = Field(default=16, ge=0)
    feature_size: int = Field(default=128, ge=0)
