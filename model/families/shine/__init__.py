"""SHINE (Wang et al., EMNLP 2021): word-level graphs pooled into a learnt graph of documents."""

from collections.abc import Iterator

from graphs.views.artifacts import GRAPHS, TEXT
from model.families.shine.parameters import ShineSettings
from model.family import NetworkFamily, Variant, view_variants
from model.portfolio import shipped_portfolio
from model.settings import GRAPH_MODEL_SPACE, QUICK_STOPPING

__all__ = ["ShineFamily"]

_DATASETS = ("ohsumed", "twitter", "mr", "snippets", "tagmynews")
# Accuracy and macro-F1 in percent, on each dataset in turn.
_TABLE_4 = {
    "full": (45.57, 30.98, 72.54, 72.19, 64.58, 63.89, 82.39, 81.62, 62.50, 56.21),
    "no-word-graph": (21.91, 11.87, 60.93, 60.39, 55.03, 54.00, 70.25, 68.82, 55.68, 48.38),
    "no-pos-graph": (26.89, 13.10, 67.37, 66.78, 60.21, 59.79, 77.66, 75.86, 60.37, 52.96),
    "no-entity-graph": (30.17, 15.31, 68.46, 67.89, 61.54, 60.60, 80.48, 77.82, 60.44, 54.10),
    "no-document-graph": (33.20, 18.93, 68.53, 68.19, 61.08, 60.87, 78.68, 77.74, 61.05, 54.51),
    "no-pretrained": (36.23, 21.50, 69.04, 68.57, 61.97, 61.31, 78.47, 78.01, 61.09, 54.57),
    "pretrained-features": (27.13, 19.94, 66.70, 66.35, 60.56, 60.51, 71.70, 70.52, 57.04, 50.11),
    "no-word-gnn": (25.60, 17.14, 54.82, 53.85, 53.49, 52.74, 65.43, 64.62, 54.96, 45.32),
    "label-propagation": (37.41, 25.85, 70.60, 70.47, 61.94, 61.60, 79.27, 78.10, 61.38, 55.93),
    "single-gnn": (42.56, 28.18, 61.35, 61.20, 60.39, 60.21, 78.52, 73.64, 56.58, 48.18),
}


class ShineFamily(NetworkFamily[ShineSettings]):
    """Below a δ_s of 2 most texts are at the cap on neighbours, so the space starts there."""

    name = "shine"
    settings = ShineSettings
    optional_views = (*GRAPHS, TEXT)
    revision = "1"
    symbols = {**NetworkFamily.symbols, **dict.fromkeys(("δ_s", "delta", "delta_s"), "edge_threshold")}
    space = {"edge_threshold": {"low": 2.0, "high": 2.95}, "hidden_size": [50, 100, 200], **GRAPH_MODEL_SPACE}
    quick_values = {"patience": 3, "refresh_every": 160}  # on development labels, these cost it nothing
    # From development labels of Banking77. A step and a refresh cost the two hops of their labelled texts.
    for_many_classes = {
        **QUICK_STOPPING,
        "patience": 2,
        "learning_rate": 0.01,
        "label_batch": 64,
        "document_neighbours": 3,
        "refresh_every": 160,
    }
    least_trials = 10
    starts = shipped_portfolio().configs(name)
    published_variants = {
        key: {name: (row[2 * at], row[2 * at + 1]) for at, name in enumerate(_DATASETS)}
        for key, row in _TABLE_4.items()
    }
    published = published_variants["full"]
    variants_source = "SHINE's Table 4"

    def network(self, settings: ShineSettings) -> type:
        from model.families.shine.network import Shine
        from model.families.shine.single_gnn import SingleGnn

        return SingleGnn if settings.document_layer == "single_gnn" else Shine

    def variants(self, settings: ShineSettings) -> Iterator[Variant]:
        return view_variants(settings, _papers_variants(settings))


def _papers_variants(settings: ShineSettings) -> Iterator[Variant]:
    has_graph = settings.word_graph or settings.pos_graph or settings.entity_graph
    no_graph = None if has_graph else "the config has no word, POS or entity graph"
    no_words = None if settings.word_graph and settings.word_gnn else "the config has no GNN on a word graph"
    yield Variant("no-document-graph", "without the document graph", {"document_layer": "none"})
    yield Variant("no-pretrained", "without pretrained word vectors", {"word_features": "one_hot"}, no_words)
    yield Variant("pretrained-features", "with pretrained word features", {"word_features": "pretrained"}, no_words)
    yield Variant("no-word-gnn", "without the word-level GNNs", {"word_gnn": False}, no_graph)
    yield Variant("label-propagation", "with label propagation", {"document_layer": "label_propagation"})
    # The single GNN cannot read the text view, so the row says that it loses it.
    name = "with a single GNN" + (", no text view" if settings.text_view else "")
    yield Variant("single-gnn", name, {"document_layer": "single_gnn", "text_view": False}, no_graph)
