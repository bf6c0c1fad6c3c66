"""A draw of a set, as a family takes it."""

from functools import cache

import numpy as np
import pandas as pd

from graphs.views.builder import ArtifactBuilder
from model.metrics import Labels

__all__ = ["builder_of", "numbered_labels"]


def numbered_labels(rows: pd.DataFrame) -> tuple[list[str], Labels]:
    """The classes of the training rows, and each row's place among them, or -1."""
    classes = sorted(set(rows.loc[rows["split"] == "train", "label"]))
    places = {label: place for place, label in enumerate(classes)}
    return classes, rows["label"].map(places).fillna(-1).to_numpy(np.int64)


@cache
def builder_of(texts: tuple[str, ...]) -> ArtifactBuilder:
    """All draws of a set have the same texts, and so share their views."""
    return ArtifactBuilder(list(texts))
