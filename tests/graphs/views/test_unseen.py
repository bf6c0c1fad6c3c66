import numpy as np
import pytest

from graphs.views.artifacts import Artifacts
from graphs.views.builder import ArtifactBuilder
from tests.graphs.helpers import choose_views
from tests.support import made_up_rows

TEXTS = [text for text, _ in made_up_rows(30)] + ["the stock market and the banks", "a stock of markets"]


def corpus(**options):
    built = ArtifactBuilder(TEXTS).build(choose_views(encoder="none", **options))
    return Artifacts(len(TEXTS), False, {name: view.for_classifier(len(TEXTS)) for name, view in built.views.items()})


def with_unseen(artifacts, texts):
    seen = {name: view.reader()(texts) for name, view in artifacts.views.items()}
    return artifacts.with_rows(seen), np.array([each.known for each in seen.values()])


@pytest.mark.parametrize("augmentation", ["none", "deletion"])
def test_a_text_of_the_corpus_gets_the_rows_that_it_has_there(english, augmentation):
    extended, known = with_unseen(corpus(augmentation=augmentation, text_view=True), TEXTS)
    count = len(TEXTS)
    assert (extended.texts, extended.augmented, list(extended.views)) == (
        count,
        False,
        ["word", "tag", "entity", "text"],
    )
    assert known.all()
    for view in extended.graphs.values():
        np.testing.assert_allclose(view.pooling[count:].toarray(), view.pooling[:count].toarray(), atol=1e-6)
    np.testing.assert_allclose(extended.text.vectors[count:], extended.text.vectors[:count], atol=1e-5)


def test_unseen_texts_have_neighbours_in_the_corpus_only():
    artifacts = corpus(pos_graph=False, entity_graph=False, text_view=True)
    extended, _ = with_unseen(artifacts, [TEXTS[7], TEXTS[7]])
    np.testing.assert_array_equal(extended.text.neighbours[:-2], artifacts.text.neighbours)
    assert extended.text.neighbours[-2:, 0].tolist() == [7, 7]
    assert extended.text.neighbours.max() < len(TEXTS)
