"""The graph of the entities that the texts name, joined by cosine and pooled by incidence."""

from typing import Annotated

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from graphs.algebra.adjacency import cosine_graph
from graphs.algebra.pooling import incidence, inverse_document_frequency, tf_idf
from graphs.algebra.sequences import Sequences
from graphs.algebra.vectors import Vectors, reduce_features
from graphs.resources.english import WORDNET_NAME
from graphs.resources.vector_files import check_entities, read_entities
from graphs.support import InputError, stage, user_file
from graphs.support.parallel import map_texts
from graphs.text.entities import Linker, describe_noun, listed_phrases, wordnet_phrases
from graphs.views.cache import stage_key
from graphs.views.graph import FeatureParameters, GraphView, mean_context
from graphs.views.tokens import Vocabulary, distinct, hide, joined
from graphs.views.vector_cache import term_vectors
from graphs.views.view import FILE, NONE, WORDNET, Need, Texts

__all__ = ["EntityGraph"]

_WHAT = "entity folder"


class EntityParameters(FeatureParameters):
    """Entities are WordNet's nouns, or those of a folder in NELL's format."""

    entities: Annotated[str, FILE] = Field(
        default=WORDNET, description="`wordnet`, or a folder with NELL's `ent2ids_refined` and `entity2vec.TransE`"
    )


class EntityGraph(GraphView[EntityParameters]):
    """Its `terms` are phrases, and `term_nodes` has the entity that each one names."""

    name = "entity"
    parameters = EntityParameters
    term_nodes: NDArray[np.int32]

    def cache_key(self, corpus: Texts) -> str:
        params = self.params
        listed = None if params.entities == WORDNET else corpus.file_digest(params.entities, _WHAT)
        source = listed or [WORDNET, params.encoder_identity(corpus)]
        return stage_key(self.name, self._token_keys(corpus), source, [params.graph_neighbours, params.feature_size])

    def needs(self) -> list[Need]:
        if self.params.entities != WORDNET:
            return super().needs()
        return [*super().needs(), (WORDNET_NAME, {"entity_graph": False}), *self.params.encoder_needs()]

    def check_files(self) -> None:
        if self.params.entities != WORDNET:
            check_entities(user_file(self.params.entities, _WHAT))

    def build(self, corpus: Texts) -> None:
        params = self.params
        tokens = joined(params.token_stages(corpus))
        listed = {}
        if params.entities != WORDNET:
            listed = dict(zip(*read_entities(user_file(params.entities, _WHAT)), strict=True))
        lexicon = listed_phrases(listed) if listed else wordnet_phrases(distinct(tokens))
        links = map_texts("Linking entities", Linker(lexicon), tokens.to_pylist())
        # An entity that only an augmented copy names is no node.
        names = sorted({lexicon[phrase] for text in links[: len(corpus.texts)] for phrase in text})
        if not names:
            source = f"{params.entities}/ent2ids_refined (all lines)" if listed else "WordNet"
            raise InputError(
                f"No entity of {source} occurs in the texts. Give other --entities, or --set entity_graph=false."
            )
        node = {name: index for index, name in enumerate(names)}
        self.terms = sorted(phrase for phrase, name in lexicon.items() if name in node)
        self.term_nodes = np.array([node[lexicon[phrase]] for phrase in self.terms], np.int32)
        self.pooling = incidence(Vocabulary(self.terms, self.term_nodes.tolist()).counts(links))
        vectors = np.stack([listed[name] for name in names]) if listed else self._noun_vectors(names, tokens, corpus)
        self.features = reduce_features(vectors, params.feature_size)
        with stage("Building the entity graph"):
            self.adjacency = cosine_graph(self.features, params.graph_neighbours)

    def _noun_vectors(self, names: list[str], tokens: pa.Array, corpus: Texts) -> Vectors:
        params = self.params
        if params.encoder == NONE:
            words = Sequences.encode(tokens, params.vocabulary(tokens, len(corpus.texts))).counts()
            return mean_context(self.pooling, tf_idf(words, inverse_document_frequency(words)))
        glosses = [describe_noun(name) for name in names]
        return term_vectors(params.pinned_encoder, params.encoder_prompt, glosses, "entities")

    def _prepare_pooling(self) -> None:
        self._vocabulary = Vocabulary(self.terms, self.term_nodes.tolist())
        self._link = Linker(self.terms)

    def _pool(self, tokens: list[list[str]]) -> csr_array:
        if self._vocabulary.is_hidden:
            tokens = [[hide(word) for word in text] for text in tokens]
        return incidence(self._vocabulary.counts(map(self._link, tokens)))
