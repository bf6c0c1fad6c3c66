"""The graph of words, joined by positive PMI and pooled by TF-IDF."""

from typing import Annotated

from pydantic import Field

from graphs.algebra.vectors import reduce_features
from graphs.resources.encoding import encode
from graphs.resources.vector_files import check_word_vectors, read_word_vectors
from graphs.support import stage, user_file
from graphs.views.cache import stage_key
from graphs.views.graph import FeatureParameters, GraphView, PmiParameters, mean_context
from graphs.views.tokens import joined
from graphs.views.vector_cache import term_vectors
from graphs.views.view import FILE, NONE, Need, Texts

__all__ = ["WordGraph"]

_WHAT = "word vector file"


class WordParameters(PmiParameters, FeatureParameters):
    """A file of `word_vectors` takes the place of the encoder."""

    word_vectors: Annotated[str | None, FILE] = Field(default=None, description="A GloVe or word2vec file")


class WordGraph(GraphView[WordParameters]):
    """Each node is a word of the vocabulary."""

    name = "word"
    parameters = WordParameters

    def cache_key(self, corpus: Texts) -> str:
        params = self.params
        source = corpus.file_digest(params.word_vectors, _WHAT) if params.word_vectors else None
        vectors = source or params.encoder_identity(corpus)
        filters = [params.min_count, params.drop_stop_words]
        sizes = [params.graph_neighbours, params.feature_size]
        return stage_key(self.name, self._token_keys(corpus), vectors, filters, params.pmi_window, sizes)

    def needs(self) -> list[Need]:
        return super().needs() + ([] if self.params.word_vectors else self.params.encoder_needs())

    def check_files(self) -> None:
        if self.params.word_vectors:
            check_word_vectors(user_file(self.params.word_vectors, _WHAT))

    def build(self, corpus: Texts) -> None:
        params = self.params
        tokens = joined(params.token_stages(corpus))
        self.terms = params.vocabulary(tokens, len(corpus.texts))
        with stage("Building the word graph"):
            self._join_by_pmi(tokens, params.pmi_window, params.graph_neighbours)
        if params.word_vectors:
            with stage("Reading word vectors"):
                vectors, _ = read_word_vectors(user_file(params.word_vectors, _WHAT), self.terms)
        elif params.encoder == NONE:
            vectors = mean_context(self.pooling, self.pooling)
        elif corpus.whole:
            vectors = term_vectors(params.pinned_encoder, params.encoder_prompt, self.terms, "words")
        else:  # the cache holds the vectors of whole texts
            vectors = encode(params.pinned_encoder, self.terms, "words", params.encoder_prompt, whole=False)
        self.features = reduce_features(vectors, params.feature_size)
