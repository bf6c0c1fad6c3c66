"""The options that shape the arrays."""

import operator
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

__all__ = ["DEFAULT_ENCODER", "NONE", "WORDNET", "GraphOptions", "with_changes"]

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

    # Not written while they are unset, which keeps the configs of format 1, and so the names of their finals.
    encoder_prompt: str = Field(default="", exclude_if=operator.not_)
    encoder_revision: str = Field(default="", exclude_if=operator.not_)
    name_view: bool = Field(default=False, exclude_if=operator.not_)
    raw_view: bool = Field(default=False, exclude_if=operator.not_)

    @property
    def pinned_encoder(self) -> str:
        """The encoder as `graphs.resources.pretrained` takes it: NAME, or NAME@REVISION."""
        return f"{self.encoder}@{self.encoder_revision}" if self.encoder_revision else self.encoder


def with_changes(params: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`params` with `changes`. Another encoder does not inherit the prompt and the revision of the last."""
    swapped = changes.get("encoder", params.get("encoder")) != params.get("encoder")
    return {name: value for name, value in params.items() if not (swapped and name.startswith("encoder_"))} | dict(
        changes
    )
