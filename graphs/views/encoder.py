"""The usual text view: a sentence encoder's vectors or, under `encoder: none`, latent semantic analysis."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field

from graphs.algebra.pooling import inverse_document_frequency, tf_idf
from graphs.algebra.sequences import list_column
from graphs.algebra.vectors import Vectors, latent_directions
from graphs.resources.encoding import encode, encode_exactly, vocabulary
from graphs.resources.layers import Layer
from graphs.resources.pretrained import load_encoder, model_commit, model_identity
from graphs.support import InputError, MissingResourceError, find_user_file, first_line
from graphs.text.language import is_foreign
from graphs.text.scripts import corpus_scripts, is_written_in, vocabulary_scripts
from graphs.text.tokens import tokenise
from graphs.views.cache import cached_table, stage_key
from graphs.views.languages import language_of
from graphs.views.long_texts import MOST_EXAMPLES, ShortTexts, longest_short, pool_long, size
from graphs.views.passes import exact_vectors, is_caching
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

    encoder: Annotated[str, FILE] = Field(
        default=DEFAULT_ENCODER, description="A sentence-transformers model, or `none` to learn vectors from the corpus"
    )
    encoder_prompt: str = Field(default="", description="Words put before each text")
    encoder_revision: str = Field(default="", description="The encoder's commit on the hub")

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
    """Without an encoder, `directions` [terms, d] turn the TF-IDF of `terms` into a vector.

    Attributes:
        whole: Whether the encoder is given all of a text. See `Texts.whole`.
        scripts: Those of the corpus.
        english: Whether the corpus is.
        longest: The size above which a text is read sentence by sentence, as a `long_share` of the corpus is.
        short_vectors: If the corpus has such texts, the uncentred vectors of some of its others.
    """

    name = "encoder"
    parameters = EncoderParameters
    whole: NDArray[np.bool_] = np.array(False)
    scripts: NDArray[np.str_]
    english: NDArray[np.bool_] = np.array(False)
    longest: NDArray[np.int64]
    long_share: NDArray[np.float64]
    short_vectors: Vectors | None = None
    idf: Vectors
    directions: Vectors
    commit: NDArray[np.str_] = np.array("")
    _to_read_whole = True

    def build(self, corpus: Texts) -> None:
        self._to_read_whole = corpus.whole
        if self.params.encoder != NONE:
            self.commit = np.array(model_commit(self.params.pinned_encoder))
        super().build(corpus)

    @classmethod
    def title(cls, params: Mapping[str, Any]) -> str:
        return str(params.get("encoder", NONE))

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
        elif self._to_read_whole:
            self.whole = np.array(True)
            self.scripts = np.array(corpus_scripts(texts), np.str_)
            self.english = np.array(language_of(texts) == "english")
            self.longest = np.array(longest_short(texts))
            self.long_share = np.array(np.mean(np.array([size(text) for text in texts]) > self.longest))
            if self.long_share:
                short = sorted({text for text in texts if 0 < size(text) <= self.longest})
                self.short_vectors = self._cached_vectors(short[:: 1 + len(short) // MOST_EXAMPLES])

    def transform(self, texts: Sequence[str]) -> Vectors:
        if self.params.encoder == NONE:
            return np.asarray(tf_idf(self._vocabulary.counts(map(tokenise, texts)), self.idf) @ self.directions)
        return self.pooled(texts, self._cached_vectors if self.whole and is_caching() else self._exact_vectors)

    def training_vectors(self, texts: Sequence[str]) -> Vectors:
        if self.params.encoder == NONE:
            return super().training_vectors(texts)
        if not self.whole:  # the cache holds the vectors of whole texts
            return encode(self.params.pinned_encoder, texts, "texts", self.params.encoder_prompt, whole=False)
        return self.pooled(texts, self._cached_vectors)

    def pooled(self, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]) -> Vectors:
        """The vectors that `encode` gives, but from its sentences for a text far longer than those of the corpus."""
        if not self.whole or max(map(size, texts), default=0) <= self.longest:
            return encode(texts)
        return pool_long(texts, encode, int(self.longest), self._short_texts, float(self.long_share))

    def can_read(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        if not self.whole:
            return super().can_read(texts)
        scripts = set(self.scripts.tolist())
        # Going through the encoder's vocabulary is slow, and seldom needed.
        return np.array(
            [is_written_in(text, scripts) or is_written_in(text, scripts | self._encoder_scripts) for text in texts]
        )

    def knows_language(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        foreign = np.array([self.english and is_foreign(text) for text in texts], bool)
        # An encoder that reads other scripts is multilingual.
        return super().knows_language(texts) if foreign.any() and self._encoder_scripts else ~foreign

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

    @property
    def _layer(self) -> Layer | None:
        """None is the encoder's output."""
        return None

    def _exact_vectors(self, texts: Sequence[str]) -> Vectors:
        params = self.params
        return exact_vectors(params.pinned_encoder, params.encoder_prompt, texts, self._layer, bool(self.whole))

    def _cached_vectors(self, texts: Sequence[str]) -> Vectors:
        return text_vectors(self.params.pinned_encoder, self.params.encoder_prompt, texts, self._layer)

    @cached_property
    def _short_texts(self) -> ShortTexts:
        if self.short_vectors is not None:
            return ShortTexts(self.short_vectors)
        return ShortTexts(self.uncentred(self.vectors[:: 1 + len(self.vectors) // MOST_EXAMPLES]))

    @cached_property
    def _encoder_scripts(self) -> set[str]:
        return vocabulary_scripts(vocabulary(self.params.pinned_encoder))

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
