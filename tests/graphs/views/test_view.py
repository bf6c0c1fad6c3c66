"""What every kind of view promises, ours and the example of a user's."""

import pickle
from contextlib import nullcontext

import numpy as np
import pytest
from scipy.sparse import csr_array

from graphs.support import InputError
from graphs.views.builder import ArtifactBuilder
from graphs.views.choice import VIEWS
from graphs.views.vector import VectorView
from graphs.views.view import Parameters, Texts
from model.registry import load_plugin
from tests.graphs.helpers import choose_views
from tests.mock_hub import tiny_encoder
from tests.support import EXAMPLE_VIEW, TOPICS, made_up_rows

TEXTS = [text for text, _ in made_up_rows(10)]
NEW = [f"{TEXTS[0]} of the banks", "", "qqq", "doctor nurse doctor", "東京 🙂"]
READING = ["word", "tag", "entity", "encoder", "encoder-layer", "hashed-ngrams", "character-ngrams"]
TRAINING_ONLY = ["names", "raw"]
reading = pytest.mark.parametrize("view", READING, indirect=True)


@pytest.fixture
def view(request, cache, tmp_path, monkeypatch):
    """The view of this kind as it was built, which has never been through a file."""
    monkeypatch.setattr("graphs.resources.encoding.reduced_precision", nullcontext)  # on every processor alike
    if request.param in ("tag", "entity"):
        request.getfixturevalue("english")
    load_plugin(EXAMPLE_VIEW)
    kind = VIEWS[request.param]
    params = {"encoder": "none"} if "encoder" in kind.parameters.model_fields else {}
    if request.param == "encoder-layer":
        params = {"encoder": str(tiny_encoder(tmp_path / "tiny"))}
    corpus, built = Texts(TEXTS, list(TOPICS.values())), kind(kind.parameters(**params))
    if kind.derives_from:
        built.source = ArtifactBuilder(TEXTS).build(text_only(encoder="none")).text
    built.key = built.cache_key(corpus)
    built.build(corpus)
    return built


def text_only(**params):
    return choose_views(word_graph=False, pos_graph=False, entity_graph=False, text_view=True, **params)


def seen(new):
    """All that a family can learn of each new text, as one row."""
    rest = new.neighbours()[:, :1] * new.known[:, None] if new.pooling is None else new.pooling.toarray()
    return np.column_stack([new.known, new.vectors, rest])


def test_these_tests_cover_every_kind():
    load_plugin(EXAMPLE_VIEW)
    assert {name: kind.training_only for name, kind in VIEWS.items()} == {
        name: name in TRAINING_ONLY for name in READING + TRAINING_ONLY
    }
    assert len(EXAMPLE_VIEW.read_text(encoding="utf-8").splitlines()) < 60


@pytest.mark.parametrize("view", READING + TRAINING_ONLY, indirect=True)
def test_a_view_comes_back_from_its_files_and_from_a_pickle(view, tmp_path):
    view.save(tmp_path / "view")
    expected = None if view.training_only else seen(view.reader()(NEW))
    for copy in (type(view)(view.params).load(tmp_path / "view"), pickle.loads(pickle.dumps(view))):
        assert (copy.key, copy.terms, copy.params) == (view.key, view.terms, view.params)
        assert copy.nbytes > 0
        np.testing.assert_equal(copy.arrays(), view.arrays())
        if not view.training_only:
            np.testing.assert_array_equal(seen(copy.reader()(NEW)), expected)


@reading
def test_a_text_of_the_corpus_that_is_read_as_new_gets_its_own_row(view):
    new, rows = view.reader()(TEXTS), np.arange(len(TEXTS))
    assert new.known.all()
    np.testing.assert_allclose(new.vectors, view.row_vectors(rows), atol=1e-5)
    np.testing.assert_allclose(view.with_rows(new).row_vectors(len(TEXTS) + rows), new.vectors, atol=1e-5)
    if new.pooling is None:
        np.testing.assert_array_equal(new.neighbours()[:, 0], rows)
    else:
        np.testing.assert_allclose(new.pooling.toarray(), view.pooling.toarray(), atol=1e-6)


@reading
def test_a_new_text_does_not_depend_on_its_companions_and_changes_nothing(view):
    before, read = {name: array.copy() for name, array in view.arrays().items()}, view.reader()
    together = read(NEW)
    assert together.known[:2].tolist() == [True, False]
    np.testing.assert_allclose(np.concatenate([seen(read([text])) for text in NEW]), seen(together), atol=1e-5)
    view.with_rows(together)
    np.testing.assert_equal(view.arrays(), before)


def test_the_key_of_a_users_view_follows_its_parameters_and_its_file(tmp_path):
    def key(source, **params):
        (tmp_path / "mine.py").write_text(source, encoding="utf-8")
        load_plugin(tmp_path / "mine.py")
        return ArtifactBuilder(TEXTS).keys(text_only(text_vectors="character-ngrams", **params))["text"]

    source = EXAMPLE_VIEW.read_text(encoding="utf-8")
    first = key(source)
    assert len({first, key(source, ngram_length=3), key(source.replace("2**14", "2**12"))}) == 3
    assert key(source) == first


class Lengths(VectorView[Parameters]):
    name = "lengths"

    def transform(self, texts):
        return np.array([[len(text), 1.0] for text in texts])


@pytest.mark.parametrize(("value", "kind"), [({"a": 1}, "dict"), (3, "int"), (np.array([{}]), "ndarray")])
def test_what_cannot_be_saved_is_named(tmp_path, value, kind):
    view = Lengths(Parameters())
    view.build(Texts(TEXTS))
    view.table = value
    with pytest.raises(InputError, match=f"'lengths' cannot save its table, a {kind}. Keep what it learns in NumPy"):
        view.save(tmp_path / "view")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda vectors: vectors[1:], "a row for each text"),
        (lambda vectors: vectors[:, 0], "a row for each text"),
        (lambda vectors: vectors * np.nan, "finite numbers"),
        (lambda vectors: None, "a dense array"),
        (csr_array, "a dense array"),
    ],
    ids=["a row short", "flat", "not finite", "nothing", "sparse"],
)
def test_a_bad_transform_is_named(spoil, message):
    class Spoilt(Lengths):
        def transform(self, texts):
            return spoil(super().transform(texts))

    with pytest.raises(InputError, match=f"'lengths' must give .*{message}"):
        Spoilt(Parameters()).build(Texts(TEXTS))
