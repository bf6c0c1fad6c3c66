"""A classifier shows no word that only one text holds, and answers as if it did."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from graphs.support import InputError
from graphs.views.builder import ArtifactBuilder
from graphs.views.hiding import hidden_reader, without_words
from graphs.views.vector import VectorView
from graphs.views.view import Texts
from model.registry import make_settings
from tuner import api, load_classifier

CORPUS = ["Zebulonquark owes the bank", "the bank in new york", "the heart attack", "a goal for the team", "team goal"]
NEW = ["hello Zebulonquark!", "new york bank", "a heart attack for the team", "nothing known", ""]


def readable(view):
    return str([view.terms, *(array.tolist() for array in view.arrays().values() if array.dtype.kind == "U")]).lower()


def test_a_saved_classifier_shows_no_rare_word_and_still_knows_it(data, monkeypatch):
    api.fit(data, encoder="none", save="hidden")
    monkeypatch.setattr("tuner.selection.assembling.without_words", lambda view, texts: view)
    api.fit(data, encoder="none", save="plain")

    def shows_it(folder):
        tables = [str(pq.read_table(path).to_pydict()).encode() for path in Path(folder).rglob("*.parquet")]
        files = [path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()]
        return any(b"zebulonquark" in content for content in [*tables, *files])

    assert (shows_it("plain"), shows_it("hidden")) == (True, False)
    hidden, plain = (load_classifier(name).predict_proba(["zebulonquark", "qqq", *NEW]) for name in ("hidden", "plain"))
    np.testing.assert_array_equal(hidden, plain)
    assert not np.allclose(hidden[0], hidden[1])


def test_the_graphs_pool_alike_with_hidden_words_and_phrases(tmp_path):
    (tmp_path / "ent2ids_refined").write_text('{"new york": 0, "heart attack": 1, "bank": 2, "zebulonquark": 3}')
    np.savetxt(tmp_path / "entity2vec.TransE", np.eye(4), delimiter="\t")
    settings = make_settings("shine", {"encoder": "none", "pos_graph": False, "entities": str(tmp_path)})
    graphs = ArtifactBuilder(CORPUS).build(settings).graphs
    assert set(graphs) == {"word", "entity"}
    for view in graphs.values():
        hidden = without_words(view, CORPUS)
        assert "york" in readable(view) and "york" not in readable(hidden)
        expected = view.reader()(NEW).pooling.toarray()
        assert expected[:3].any(axis=1).all()
        np.testing.assert_array_equal(hidden_reader(hidden, True)(NEW).pooling.toarray(), expected)


class Own(VectorView):
    """A user's view, which looks its terms up in its own way."""

    name = "own"
    split = staticmethod(str.split)
    keeps = "terms"

    def fit(self, texts):
        terms = sorted({term for text in texts for term in self.split(text)})
        setattr(self, self.keeps, terms if self.keeps == "terms" else np.array(terms))

    def transform(self, texts):
        return np.array([[term in self.split(text) for term in getattr(self, self.keeps)] for text in texts], float)


def own_view(split, keeps="terms"):
    view = type("Own", (Own,), {"split": staticmethod(split), "keeps": keeps})(Own.parameters())
    view.build(Texts(CORPUS))
    return view


@pytest.mark.parametrize("keeps", ["terms", "words"])
@pytest.mark.parametrize(
    "split",
    [str.split, lambda text: text.lower().strip("!").split(), lambda text: [text, *text.split()]],
    ids=["as typed", "lower case", "phrases"],
)
def test_a_users_view_reads_alike_without_knowing_of_digests(split, keeps):
    view = own_view(split, keeps)
    hidden = without_words(view, CORPUS)
    assert "zebulonquark" in readable(view) and "zebulonquark" not in readable(hidden)
    np.testing.assert_array_equal(
        hidden_reader(hidden, True)(NEW + CORPUS).vectors, view.reader()(NEW + CORPUS).vectors
    )


def test_a_view_whose_answers_would_change_is_refused():
    view = own_view(lambda text: [f"word:{word}" for word in text.split()])
    with pytest.raises(InputError, match=r"count them with .*Vocabulary"):
        without_words(view, CORPUS)
