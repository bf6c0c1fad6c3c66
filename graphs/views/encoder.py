"""The usual text view: a sentence encoder's vectors or, under `encoder: none`, latent semantic analysis."""

import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphs.algebra.pooling import inverse_document_frequency, tf_idf
from graphs.algebra.sequences import list_column
from graphs.algebra.vectors import Vectors, latent_directions
from graphs.resources.encoding import encode_exactly
from graphs.resources.pretrained import load_encoder, model_commit, model_identity
from graphs.support import InputError, MissingResourceError, find_user_file, first_line
from graphs.text.tokens import tokenise
from graphs.views.cache import cached_table, stage_key
from graphs.views.tokens import Vocabulary, VocabularyParameters, tokens_key
from graphs.views.vector import VectorView
from graphs.views.vector_cache import text_vectors
from graphs.views.view import FILE, NONE, Need, Texts

__all__ = ["DEFAULT_ENCODER", "EncoderParameters", "EncoderView", "with_changes"]

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# The start of this text's vector tells whether an encoder is the one that a classifier was trained with.
_PROBE = "Is this still the same encoder?"
_PROBE_SIZE = 16
_PROBE_TOLERANCE = 0.005
_COMMIT_LENGTH = 8


class EncoderParameters(VocabularyParameters):
    """A sentence-transformers model. Without one, vectors are learnt from the corpus's vocabulary."""

    encoder: Annotated[str, FILE] = DEFAULT_ENCODER
    encoder_prompt: str = ""
    encoder_revision: str = ""

    @property
    def pinned_encoder(self) -> str:
        """The encoder as `graphs.resources.pretrained` takes it: NAME, or NAME@REVISION."""
        return f"{self.encoder}@{self.encoder_revision}" if self.encoder_revision else self.encoder

    def encoder_identity(self, corpus: Texts) -> Any:
        """What decides the vectors, for a cache key."""
        if self.encoder == NONE:
            return [self.min_count, self.drop_stop_words]
        return corpus.model_identity(self.pinned_encoder) + self.encoder_prompt

    def encoder_needs(self) -> list[Need]:
        """The encoder, if there is one."""
        return [] if self.encoder == NONE else [(self.pinned_encoder, {"encoder": NONE})]


def with_changes(params: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`params` with `changes`. Another encoder does not inherit the prompt and the revision of the last."""
    swapped = changes.get("encoder", params.get("encoder")) != params.get("encoder")
    dropped = ("encoder_prompt", "encoder_revision") if swapped else ()
    return {name: value for name, value in params.items() if name not in dropped} | dict(changes)


class EncoderView(VectorView[EncoderParameters]):
    """Without an encoder, `directions` [terms, d] turn the TF-IDF of `terms` into a vector."""

    name = "encoder"
    parameters = EncoderParameters
    idf: Vectors
    directions: Vectors
    commit: NDArray[np.str_] = np.array("")

    def build(self, corpus: Texts) -> None:
        if self.params.encoder != NONE:
            self.commit = np.array(model_commit(self.params.pinned_encoder))
        super().build(corpus)

    def cache_key(self, corpus: Texts) -> str:
        return stage_key("text", tokens_key(corpus), self.params.encoder_identity(corpus))

    def needs(self) -> list[Need]:
        return self.params.encoder_needs()

    def fit(self, texts: Sequence[str]) -> None:
        if self.params.encoder == NONE:
            tokens = [tokenise(text) for text in texts]
            self.terms = self.params.vocabulary(list_column(tokens), len(texts))
            counts = self._vocabulary.counts(tokens)
            self.idf = inverse_document_frequency(counts)
            self.directions = latent_directions(tf_idf(counts, self.idf))

    def transform(self, texts: Sequence[str]) -> Vectors:
        if self.params.encoder == NONE:
            return np.asarray(tf_idf(self._vocabulary.counts(map(tokenise, texts)), self.idf) @ self.directions)
        return encode_exactly(self.params.pinned_encoder, texts, self.params.encoder_prompt)

    def training_vectors(self, texts: Sequence[str]) -> Vectors:
        if self.params.encoder == NONE:
            return super().training_vectors(texts)
        return text_vectors(self.params.pinned_encoder, self.params.encoder_prompt, texts)

    def load(self, stem: Path) -> Self:
        """Pinned to the commit that gave its vectors, whatever the encoder's name stands for later or elsewhere."""
        view = super().load(stem)
        if commit := str(view.commit):
            pinned = {"encoder": self.params.encoder.partition("@")[0], "encoder_revision": commit}
            view.params = self.params.model_copy(update=pinned)
        return view

    def export(self, folder: Path) -> dict[str, Any]:
        entry = super().export(folder)
        if self.params.encoder == NONE:
            return entry
        encoder = self.params.pinned_encoder
        if find_user_file(encoder):
            self.bundle(folder)
        # With cached vectors, loading the encoder would take longer than all the rest of `fit`.
        probe = cached_table(stage_key("probe", model_identity(encoder)), lambda: pa.table({"value": _probe(encoder)}))
        return entry | {"encoder": _place(encoder), "probe": probe["value"].to_pylist()}

    def bundle(self, folder: Path) -> None:
        if self.params.encoder == NONE:
            return
        place = folder / _place(self.params.pinned_encoder)
        if not place.exists():  # another view, such as one with another prompt, may have the same encoder
            # Saved anew rather than copied, which turns pickled weights into safetensors.
            load_encoder(self.params.pinned_encoder).save(str(place), create_model_card=False)
            for weights in place.rglob("*.safetensors"):  # written for their owner alone, unlike all the rest
                shutil.copymode(place / "modules.json", weights)

    def restore(self, folder: Path, entry: Mapping[str, Any]) -> Self:
        view = super().restore(folder, entry)
        if self.params.encoder == NONE:
            return view
        place = folder / entry["encoder"]
        if place.is_dir():
            view.params = self.params.model_copy(update={"encoder": str(place.resolve()), "encoder_revision": ""})
        remedy = f"copy that model's folder to {place}"
        try:
            probe = _probe(view.params.pinned_encoder)
        except MissingResourceError as error:
            raise MissingResourceError(
                f"The classifier {folder} needs the encoder {view.params.pinned_encoder!r}, which could not be loaded: "
                f"{first_line(error.__cause__)}\nCheck the connection to Hugging Face, save the classifier again with "
                f"--bundle-encoders, or {remedy}."
            ) from error
        if len(probe) != len(entry["probe"]) or not np.allclose(probe, entry["probe"], 0, _PROBE_TOLERANCE):
            raise InputError(
                f"The encoder {view.params.pinned_encoder!r} gives other vectors than the {self.params.encoder!r} "
                f"that {folder} was trained with. Train again, or {remedy}."
            )
        return view

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)


def _place(encoder: str) -> str:
    """Where a classifier keeps this encoder."""
    if own_folder := find_user_file(encoder):
        return f"encoders/{own_folder.resolve().name}-{model_identity(encoder)}"
    name, _, commit = model_identity(encoder).partition("@")
    return f"encoders/{name.replace('/', '--')}-{commit[:_COMMIT_LENGTH]}"


def _probe(encoder: str) -> list[float]:
    return [round(float(value), 4) for value in encode_exactly(encoder, [_PROBE])[0, :_PROBE_SIZE]]
