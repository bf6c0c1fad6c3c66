"""A text view of one of an encoder's inner layers. Beside the encoder's own view it costs no further pass."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pydantic import Field

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.layers import Layer, Pooling, count_layers
from graphs.resources.pretrained import load_encoder, model_identity
from graphs.support import InputError
from graphs.views.cache import cached_table, stage_key
from graphs.views.encoder import EncoderParameters, EncoderView
from graphs.views.view import NONE, Need, Texts

__all__ = ["LayerParameters", "LayerView"]

_LEAST_DEVIATION = 1e-4


class LayerParameters(EncoderParameters):
    """`graphs.resources.layers.Layer` explains both."""

    encoder_depth: float = Field(default=0.8, ge=0, le=1, description="How far up `encoder-layer` reads, from 0 to 1")
    encoder_pooling: Pooling = Field(
        default="mean", description="Tokens that `encoder-layer` reads: `mean`, `first` or `start`"
    )


class LayerView(EncoderView):
    """A few dimensions of an inner layer are far larger than the rest, so each is standardised.

    Attributes:
        mean, deviation: Those of each dimension in the corpus.
    """

    name = "encoder-layer"
    parameters = LayerParameters
    tells_novelty = False
    params: LayerParameters
    mean: Vectors
    deviation: Vectors

    @classmethod
    def title(cls, params: Mapping[str, Any]) -> str:
        return "{encoder} at depth {encoder_depth:g}, {encoder_pooling}".format_map(params)

    def cache_key(self, corpus: Texts) -> str:
        return stage_key("layer", super().cache_key(corpus), *self._layer)

    def needs(self) -> list[Need]:
        return [(encoder, remedy | {"text_vectors": EncoderView.name}) for encoder, remedy in super().needs()]

    def layers(self) -> list[tuple[str, str, Layer]]:
        return [(self.params.pinned_encoder, self.params.encoder_prompt, self._layer)]

    def check_files(self) -> None:
        if self.params.encoder == NONE:
            raise InputError("Without an encoder there are no inner layers. Give --encoder, or another text_vectors.")

    def is_possible(self) -> bool:
        if self.params.encoder == NONE:
            return False
        encoder = self.params.pinned_encoder
        # With cached vectors, loading the encoder would take longer than all the rest of `fit`.
        key = stage_key("layers", model_identity(encoder))
        return bool(cached_table(key, lambda: pa.table({"n": [count_layers(load_encoder(encoder))]}))["n"][0].as_py())

    def fit(self, texts: Sequence[str]) -> None:
        self.check_files()
        vectors = super()._cached_vectors(texts)
        self.mean = vectors.mean(axis=0)
        self.deviation = vectors.std(axis=0) + _LEAST_DEVIATION
        self._to_read_whole = True  # no record from before whole texts has this view
        super().fit(texts)

    @property
    def _layer(self) -> Layer:
        return Layer(self.params.encoder_depth, self.params.encoder_pooling)

    def _exact_vectors(self, texts: Sequence[str]) -> Vectors:
        return self._standardised(super()._exact_vectors(texts))

    def _cached_vectors(self, texts: Sequence[str]) -> Vectors:
        return self._standardised(super()._cached_vectors(texts))

    def _standardised(self, vectors: Vectors) -> Vectors:
        return unit_rows((vectors - self.mean) / self.deviation)
