"""Build each view from tokens, as in Wang et al. (2021, §3.1.2)."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphs.algebra.adjacency import cosine_graph, nearest_others, pmi_graph
from graphs.algebra.pooling import incidence, inverse_document_frequency, tf_idf
from graphs.algebra.sequences import Sequences, list_column
from graphs.algebra.vectors import Vectors, latent_directions, reduce_features, unit_rows
from graphs.resources.pretrained import encode, model_identity
from graphs.resources.vector_files import read_entities, read_word_vectors
from graphs.support import InputError, stage, user_file
from graphs.support.parallel import map_texts
from graphs.text.entities import Linker, describe_noun, listed_phrases, wordnet_phrases
from graphs.text.tokens import stop_words
from graphs.views.artifacts import GraphView, TextView
from graphs.views.cache import cached_table, stage_key
from graphs.views.options import NONE, WORDNET, GraphOptions
from graphs.views.text_vectors import text_vectors

__all__ = ["TEXT_NEIGHBOURS", "entity_view", "tag_view", "text_view", "word_view"]

TEXT_NEIGHBOURS = 64
_PAPERS_MIN_COUNT = 5
_TEXTS_PER_COUNT = 1500  # `min_count: auto` reaches the papers' value at 6,000 texts


def word_view(key: str, tokens: pa.Array, texts: int, options: GraphOptions) -> GraphView:
    """Words joined by positive PMI and pooled by TF-IDF."""
    words = _vocabulary(tokens, texts, options)
    sequences = Sequences.encode(tokens, words)
    idf, pooling = _tf_idf(sequences)
    if options.word_vectors:
        with stage("Reading word vectors"):
            vectors, _ = read_word_vectors(user_file(options.word_vectors, "word vector file"), words)
    elif options.encoder == NONE:
        vectors = _mean_context(pooling, pooling)
    else:
        vectors = encode(options.pinned_encoder, words, "words", options.encoder_prompt)
    with stage("Building the word graph"):
        adjacency = pmi_graph(sequences, options.pmi_window, options.graph_neighbours)
    features = reduce_features(vectors, options.feature_size)
    return GraphView(key=key, terms=words, idf=idf, adjacency=adjacency, pooling=pooling, features=features)


def tag_view(key: str, tags: pa.Array, options: GraphOptions) -> GraphView:
    """Part-of-speech tags joined by positive PMI and pooled by TF-IDF."""
    names = _distinct(tags)
    sequences = Sequences.encode(tags, names)
    idf, pooling = _tf_idf(sequences)
    adjacency = pmi_graph(sequences, options.pmi_window, neighbours=0)
    return GraphView(key=key, terms=names, idf=idf, adjacency=adjacency, pooling=pooling)


def entity_view(key: str, tokens: pa.Array, texts: int, options: GraphOptions) -> GraphView:
    """The entities of the original texts, joined by cosine and pooled by incidence."""
    listed = None
    if options.entities == WORDNET:
        lexicon = wordnet_phrases(_distinct(tokens))
    else:
        listed = dict(zip(*read_entities(user_file(options.entities, "entity folder")), strict=True))
        lexicon = listed_phrases(listed)
    links = list_column(map_texts("Linking entities", Linker(lexicon), tokens.to_pylist()))
    names = sorted({lexicon[phrase] for phrase in _distinct(links[:texts])})
    if not names:
        source = "WordNet" if listed is None else f"{options.entities}/ent2ids_refined (all lines)"
        raise InputError(
            f"No entity of {source} occurs in the texts. Give other --entities, or --set entity_graph=false."
        )
    node = {name: index for index, name in enumerate(names)}
    phrases = sorted(phrase for phrase, name in lexicon.items() if name in node)
    term_nodes = np.array([node[lexicon[phrase]] for phrase in phrases], np.int32)
    pooling = _entity_pooling(links, phrases, term_nodes, len(names))
    if listed is not None:
        vectors = np.stack([listed[name] for name in names])
    elif options.encoder == NONE:
        words = Sequences.encode(tokens, _vocabulary(tokens, texts, options))
        vectors = _mean_context(pooling, _tf_idf(words)[1])
    else:
        vectors = _noun_vectors(names, options.pinned_encoder, options.encoder_prompt)
    features = reduce_features(vectors, options.feature_size)
    with stage("Building the entity graph"):
        adjacency = cosine_graph(features, options.graph_neighbours)
    return GraphView(
        key=key, terms=phrases, term_nodes=term_nodes, adjacency=adjacency, pooling=pooling, features=features
    )


def _entity_pooling(links: pa.Array, phrases: Sequence[str], term_nodes: NDArray[np.int32], nodes: int) -> csr_array:
    """Each text's share of the entities that its linked phrases name. [texts, nodes]"""
    found = Sequences.encode(links, phrases)
    return incidence(Sequences(term_nodes[found.ids].astype(np.int64), found.offsets, nodes).counts())


def text_view(key: str, texts: Sequence[str], tokenised: Callable[[], pa.Array], options: GraphOptions) -> TextView:
    """Whole-text vectors, centred, with each text's nearest neighbours."""
    words, idf, directions = [], None, None
    if options.encoder == NONE:
        words = _vocabulary(tokens := tokenised(), len(texts), options)
        idf, pooling = _tf_idf(Sequences.encode(tokens, words))
        directions = latent_directions(pooling)
        vectors = unit_rows(pooling @ directions)
    else:
        vectors = text_vectors(options.pinned_encoder, options.encoder_prompt, texts)
    centre = vectors.mean(axis=0)
    vectors = unit_rows(vectors - centre)
    with stage("Finding each text's neighbours"):
        _, neighbours = nearest_others(vectors, TEXT_NEIGHBOURS)
    return TextView(
        key=key, terms=words, idf=idf, directions=directions, vectors=vectors, centre=centre, neighbours=neighbours
    )


def _noun_vectors(names: list[str], encoder: str, prompt: str) -> Vectors:
    """A stage of its own, because every augmentation has the same entities."""

    def build() -> pa.Table:
        vectors = encode(encoder, [describe_noun(name) for name in names], "entities", prompt)
        return pa.table({"value": vectors.ravel()})

    table = cached_table(stage_key("nouns", names, model_identity(encoder) + prompt), build)
    return np.asarray(table["value"].to_numpy()).reshape(len(names), -1)


def _distinct(column: pa.Array) -> list[str]:
    return sorted(pc.unique(column.flatten()).to_pylist())


def _vocabulary(tokens: pa.Array, texts: int, options: GraphOptions) -> list[str]:
    counted = pc.value_counts(tokens.flatten())
    counts = dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))
    dropped = stop_words() if options.drop_stop_words else frozenset()
    counts = {word: count for word, count in counts.items() if word not in dropped}
    least = options.min_count
    if least == "auto":
        least = min(_PAPERS_MIN_COUNT, 1 + texts // _TEXTS_PER_COUNT, max(counts.values(), default=1))
    words = sorted(word for word, count in counts.items() if count >= least)
    if not words:
        raise InputError(
            f"No word is left after dropping stop words and words seen fewer than {least} times. "
            "Check the text column, or use --set min_count=1 --set drop_stop_words=false."
        )
    return words


def _tf_idf(sequences: Sequences) -> tuple[Vectors, csr_array]:
    counts = sequences.counts()
    idf = inverse_document_frequency(counts)
    return idf, tf_idf(counts, idf)


def _mean_context(pooling: csr_array, word_pooling: csr_array) -> Vectors:
    """Without an encoder, a node is described by the latent vectors of the texts that hold it."""
    return unit_rows(pooling.T @ unit_rows(word_pooling @ latent_directions(word_pooling)))
