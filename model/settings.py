"""Every setting of every family, with its default and its valid range. Importing this needs no torch."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from graphs.errors import InputError, unknown_name
from graphs.options import GraphOptions

__all__ = [
    "FAMILIES",
    "GraphModelSettings",
    "MiDelightSettings",
    "PropagateSettings",
    "Settings",
    "ShineSettings",
    "check_parameter",
    "family_settings",
    "make_settings",
]

# What a reader of the papers might type.
_SYMBOLS = {
    "tau": "temperature",
    "eta": "icl_weight",
    "zeta": "ccl_weight",
    "delta": "edge_threshold",
    "delta_s": "edge_threshold",
    "lr": "learning_rate",
}

WordFeatures = Literal["pretrained", "one_hot", "one_hot_and_pretrained"]


class Settings(GraphOptions):
    """What all families share. docs/search-spaces.md explains each setting."""

    family: ClassVar[str]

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

    @model_validator(mode="after")
    def _has_a_view(self) -> Self:
        if not (self.word_graph or self.pos_graph or self.entity_graph or self.text_view):
            raise ValueError("one of word_graph, pos_graph, entity_graph and text_view must be true")
        return self


class GraphModelSettings(Settings):
    """The encoder that MI-DELIGHT and SHINE share."""

    hidden_size: int = Field(default=128, ge=2, le=4096)
    activation: Literal["relu", "none"] = "relu"
    word_features: WordFeatures = "pretrained"
    word_gnn: bool = True


class MiDelightSettings(GraphModelSettings):
    """MI-DELIGHT, with the defaults of its authors' code."""

    family = "mi-delight"

    augmentation: Literal["wordnet", "deletion", "context"] = "wordnet"
    dropout: float = Field(default=0.7, ge=0, le=0.99)
    weight_decay: float = Field(default=1e-4, ge=0)
    # It grows overconfident while its accuracy still rises, so the Brier score alone would stop it early.
    mistake_weight: float = Field(default=2.0, ge=0)
    temperature: float = Field(default=0.5, gt=0)
    ccl_temperature: float | None = Field(default=None, gt=0)
    icl_weight: float = Field(default=1.0, ge=0)
    ccl_weight: float = Field(default=1.0, ge=0)
    heads: Literal["hierarchical", "parallel"] = "hierarchical"
    contrast_batch: int = Field(default=256, ge=0)

    @model_validator(mode="after")
    def _has_negatives(self) -> Self:
        if self.contrast_batch == 1:
            raise ValueError("contrast_batch must be 0 (all texts) or at least 2")
        return self


class ShineSettings(GraphModelSettings):
    """SHINE, with the defaults of its paper."""

    family = "shine"

    augmentation: Literal["none"] = "none"
    hidden_size: int = Field(default=200, ge=2, le=4096)
    word_features: WordFeatures = "one_hot_and_pretrained"
    edge_threshold: float = Field(default=2.5, ge=0, le=3)
    document_layer: Literal["gcn", "none", "label_propagation", "single_gnn"] = "gcn"
    document_neighbours: int = Field(default=5, ge=0)
    refresh_every: int = Field(default=40, ge=1)


class PropagateSettings(Settings):
    """A linear head on text vectors that are smoothed over their neighbour graph."""

    family = "propagate"

    augmentation: Literal["none"] = "none"
    word_graph: bool = False
    pos_graph: Literal[False] = False
    entity_graph: Literal[False] = False
    text_view: Literal[True] = True
    text_smoothing: int = Field(default=8, ge=0, le=64)
    learning_rate: float = Field(default=0.02, gt=0)
    weight_decay: float = Field(default=1e-4, ge=0)
    dropout: float = Field(default=0.2, ge=0, le=0.99)
    self_training: float = Field(default=0.0, ge=0)
    confidence: float = Field(default=0.7, ge=0, lt=1)


FAMILIES: dict[str, type[Settings]] = {
    settings.family: settings for settings in (MiDelightSettings, ShineSettings, PropagateSettings)
}


def family_settings(family: str) -> type[Settings]:
    """The settings class of a family."""
    if family not in FAMILIES:
        raise InputError(unknown_name("model", family, FAMILIES))
    return FAMILIES[family]


def check_parameter(family: str, name: str, value: Any) -> Any:
    """The value in its parameter's type, or an error that names the parameter and its rule."""
    fields = family_settings(family).model_fields
    if _SYMBOLS.get(name) in fields:
        raise InputError(f"Unknown {family} parameter {name!r}. Did you mean {_SYMBOLS[name]!r}?")
    if name not in fields:
        raise InputError(unknown_name(f"{family} parameter", name, fields))
    try:
        return _adapter(family, name).validate_python(value)
    except ValidationError as error:
        rule = ", or ".join(found["msg"].replace("Input should", "it should") for found in error.errors())
        raise InputError(f"{family}: {name} cannot be {value!r}: {rule}.") from error


def make_settings(family: str, params: Mapping[str, Any]) -> Settings:
    """A family's defaults with `params` applied."""
    checked = {name: check_parameter(family, name, value) for name, value in params.items()}
    try:
        return family_settings(family).model_validate(checked)
    except ValidationError as error:
        raise InputError(f"{family}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error


@cache
def _adapter(family: str, name: str) -> TypeAdapter[Any]:
    annotation = FAMILIES[family].model_fields[name].rebuild_annotation()
    return TypeAdapter(annotation, config=ConfigDict(strict=True, allow_inf_nan=False))
