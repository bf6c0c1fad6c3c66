import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from graphs.support import InputError, digest
from graphs.views.builder import ArtifactBuilder
from tests.graphs.helpers import choose_views
from tests.stand_in_encoder import StandInEncoder
from tests.support import made_up_rows

TEXTS = [text for text, _ in made_up_rows(10)]
PLAIN = {"encoder": "none", "pos_graph": False, "entity_graph": False}

pytestmark = pytest.mark.usefixtures("cache")


def build(texts=TEXTS, **options):
    return ArtifactBuilder(texts).build(choose_views(**PLAIN | options))


@pytest.fixture
def encoded(monkeypatch):
    """Everything that the encoder, here a stand-in, is asked to encode."""
    asked = []

    def encode(texts, **_):
        asked.extend(texts)
        return np.stack([np.random.default_rng(zlib.crc32(text.encode())).normal(size=6) for text in texts])

    encoder = StandInEncoder(encode)
    monkeypatch.setattr("graphs.resources.encoding.load_encoder", lambda _: encoder)
    return asked


def entity_folder(folder, vectors):
    (folder / "ent2ids_refined").write_text(json.dumps({name: row for row, name in enumerate(vectors)}))
    np.savetxt(folder / "entity2vec.TransE", list(vectors.values()))
    return str(folder)


@pytest.mark.parametrize(
    ("change", "views"),
    [
        ({"augmentation": "deletion"}, "word tag entity"),
        ({"encoder": "other/model"}, "word entity text"),
        ({"pmi_window": 3}, "word tag"),
        ({"min_count": 2}, "word"),
        ({"drop_stop_words": False}, "word"),
        ({"graph_neighbours": 4}, "word entity"),
        ({"feature_size": 4}, "word entity"),
        ({"context_model": "unused/model"}, ""),
        ({"encoder": "all-MiniLM-L6-v2"}, ""),
    ],
)
def test_an_option_changes_the_keys_of_the_views_that_it_shapes(change, views):
    before, after = (ArtifactBuilder(TEXTS).keys(choose_views(text_view=True, **each)) for each in ({}, change))
    assert [name for name in before if before[name] != after[name]] == views.split()


def test_other_texts_share_no_key():
    first, second = (ArtifactBuilder(texts).keys(choose_views(text_view=True)) for texts in (TEXTS, TEXTS[::-1]))
    assert not set(first.values()) & set(second.values())


def test_a_new_augmentation_encodes_no_text_or_entity_again(english, encoded):
    options = {"encoder": "some/model", "encoder_revision": "0" * 40, "text_view": True, "entity_graph": True}
    build(**options)
    assert set(TEXTS) < set(encoded) and any(text.startswith("doctor: ") for text in encoded)
    encoded.clear()
    build(**options)
    assert not encoded
    augmented = build(**options, augmentation="wordnet")
    assert not [text for text in encoded if " " in text]
    assert {view.pooling.shape[0] for view in augmented.graphs.values()} == {2 * len(TEXTS)}


def test_configs_share_one_copy_of_a_view():
    builder = ArtifactBuilder(TEXTS)
    first, second = (builder.build(choose_views(**PLAIN, text_view=True, pmi_window=width)) for width in (2, 5))
    assert first.text is second.text
    assert (first.graphs["word"].adjacency != second.graphs["word"].adjacency).nnz
    assert first.views["word"].key != second.views["word"].key


@pytest.mark.parametrize("texts", [["bank"], ["bank", "bank"], ["bank loan", "", "!!!", "the", "東京 🙂"]])
def test_odd_corpora_give_finite_arrays(english, texts):
    built = build(texts, pos_graph=True, entity_graph=True, text_view=True, augmentation="wordnet")
    assert len(built.views) == 4
    assert all(np.isfinite(array).all() for view in built.views.values() for array in view.arrays().values())


def test_a_corpus_without_words_is_refused():
    with pytest.raises(InputError, match="No word is left"):
        build(["the", "!!!"])


def test_word_vectors_replace_the_encoder_and_are_keyed_by_content(tmp_path, encoded):
    path, texts = tmp_path / "glove.txt", ["bank loan", "bank goal"]
    options = {"word_vectors": str(path), "encoder": "some/model"}
    path.write_text("bank 1 0\nloan 0 1\nzebra 1 1\n")
    view = build(texts, **options).graphs["word"]
    assert dict(zip(view.terms, view.features.any(axis=1), strict=True)) == {"bank": 1, "goal": 0, "loan": 1}
    assert not encoded
    assert build(texts, word_vectors=str(path.rename(tmp_path / "moved.txt"))).graphs["word"].key == view.key
    path.write_text("zebra 1 1\n")
    with pytest.raises(InputError, match="none of the corpus's words"):
        build(texts, **options)


def test_listed_entities_are_linked_and_joined_by_their_own_vectors(tmp_path):
    vectors = {"new york": [1, 0.1], "york": [1, 0], "paris": [-1, 0], "rome": [0, 1]}
    options = {"entity_graph": True, "entities": entity_folder(tmp_path, vectors)}
    view = build(["New York, Paris, Paris", "york", "parisian food"], **options).graphs["entity"]
    assert view.terms == ["new york", "paris", "york"]
    assert view.pooling.toarray().tolist() == [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 0]]
    assert view.adjacency.sign().toarray().tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
    with pytest.raises(InputError, match="No entity of"):
        build(["parisian food"], **options)


def digests_of_all_views():
    built = build(pos_graph=True, entity_graph=True, text_view=True, augmentation="wordnet")
    return [
        digest(view.key, view.terms, {name: array.tolist() for name, array in view.arrays().items()})
        for view in built.views.values()
    ]


def test_processes_with_different_hash_seeds_build_the_same_arrays(english, tmp_path):
    script = f"from runpy import run_path; print(*run_path({__file__!r})['digests_of_all_views']())"
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    variables = os.environ | {"PYTHONHASHSEED": seed, "TUNER_CACHE": str(tmp_path / "other")}
    root = Path(__file__).parents[3]
    theirs = subprocess.check_output([sys.executable, "-c", script], env=variables, cwd=root, text=True).split()
    assert len(theirs) == 4 and theirs == digests_of_all_views()
