"""MI-DELIGHT (Liu et al., AAAI 2025): multi-source graphs with two levels of contrastive learning."""

from collections.abc import Iterator

from graphs.views.artifacts import GRAPHS, TEXT
from model.families.mi_delight.parameters import MiDelightSettings
from model.family import NetworkFamily, Variant, view_variants
from model.portfolio import shipped_portfolio
from model.settings import GRAPH_MODEL_SPACE, QUICK_STOPPING

__all__ = ["MiDelightFamily"]


class MiDelightFamily(NetworkFamily[MiDelightSettings]):
    """The published scores are those of the paper's Table 2."""

    name = "mi-delight"
    settings = MiDelightSettings
    optional_views = (*GRAPHS, TEXT)
    revision = "1"
    symbols = {
        **NetworkFamily.symbols,
        **dict.fromkeys(("τ", "tau"), "temperature"),
        **dict.fromkeys(("η", "eta"), "icl_weight"),
        **dict.fromkeys(("ζ", "zeta"), "ccl_weight"),
    }
    space = {
        "temperature": {"low": 0.1, "high": 1.0, "log": True},
        "icl_weight": {"low": 0.1, "high": 10.0, "log": True},
        "ccl_weight": {"low": 0.1, "high": 10.0, "log": True},
        "hidden_size": [32, 64, 128],
        "activation": ["relu", "none"],
        **GRAPH_MODEL_SPACE,
    }
    # On development labels, the smaller batch costs it under a point on average, and saves over half of its time.
    quick_values = {"contrast_batch": 64, "patience": 3}
    # From development labels of Banking77, where a higher learning rate or less patience cost it three points.
    for_many_classes = {**QUICK_STOPPING, "patience": 3, "label_batch": 128, "contrast_batch": 64}
    least_trials = 10
    starts = shipped_portfolio().configs(name)
    published = {
        "twitter": (75.11, 75.06),
        "mr": (66.49, 66.47),
        "snippets": (87.90, 86.84),
        "ohsumed": (48.56, 33.20),
        "tagmynews": (69.72, 65.94),
    }

    def network(self, settings: MiDelightSettings) -> type:
        from model.families.mi_delight.network import MiDelight

        return MiDelight

    def variants(self, settings: MiDelightSettings) -> Iterator[Variant]:
        return view_variants(settings, _papers_variants())


def _papers_variants() -> Iterator[Variant]:
    yield Variant("no-contrast", "without ICL and CCL", {"icl_weight": 0.0, "ccl_weight": 0.0})
    yield Variant("no-ccl", "without CCL", {"ccl_weight": 0.0})
    yield Variant("no-icl", "without ICL", {"icl_weight": 0.0})
    yield Variant("parallel", "with parallel heads", {"heads": "parallel"})
    yield Variant("deletion", "augmented by deletion", {"augmentation": "deletion"})
    yield Variant("context", "augmented from context", {"augmentation": "context"})
    yield Variant("wordnet", "augmented from WordNet", {"augmentation": "wordnet"})
