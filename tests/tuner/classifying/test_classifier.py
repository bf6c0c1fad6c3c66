import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import numpy as np
import pandas as pd
import pytest
import torch

import tuner
from benchmarks.networks import refit
from benchmarks.unseen_texts import as_classifier
from graphs.support import InputError, MissingResourceError
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from model.task import Labelled
from tests.support import FILLER, QUICK, TOPICS, made_up_rows
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import save_classifier
from tuner.classifying.manifest import Manifest

TEXTS, LABELS = zip(*made_up_rows(30), strict=True)
NEW_TEXTS, NEW_LABELS = map(list, zip(*made_up_rows(20, seed=1), strict=True))
VARIANTS = [
    ("mi-delight", {"augmentation": "deletion", "contrast_batch": 32, "max_steps": 40}),
    ("mi-delight", {"augmentation": "deletion", "contrast_batch": 32, "max_steps": 40, "text_view": True}),
    ("shine", {}),
    ("shine", {"text_view": True, "edge_threshold": 1.0}),
    ("shine", {"document_layer": "label_propagation"}),
    ("shine", {"document_layer": "single_gnn"}),
    ("propagate", {}),
    ("propagate", {"word_graph": True}),
]


def trained(family, params):
    """A network that knows 70 of the 90 labels, and its classifier."""
    settings = make_settings(family, QUICK | params)
    artifacts = ArtifactBuilder(list(TEXTS)).build(settings)
    classes, labels = np.unique(LABELS[:70], return_inverse=True)
    labelled = Labelled(np.arange(70), labels)
    network = refit(artifacts, settings, 3, labelled, steps=settings.max_steps, seed=0)
    return network, as_classifier(
        network, artifacts, settings, dict(zip(classes.tolist(), np.bincount(labels).tolist(), strict=True))
    )


def reloaded(original, folder):
    save_classifier(original, folder)
    return tuner.load_classifier(folder)


def edit_record(folder, **changes):
    path = folder / "classifier.json"
    path.write_text(Manifest(**json.loads(path.read_text()) | changes).sealed())


@pytest.fixture(scope="module")
def original():
    return trained("propagate", {})[1]


@pytest.mark.parametrize(("family", "params"), VARIANTS)
def test_a_saved_classifier_labels_new_texts_whatever_their_batch(tmp_path, family, params):
    _, original = trained(family, params)
    classifier = reloaded(original, tmp_path / "classifier")
    together = classifier.predict_proba(NEW_TEXTS)
    np.testing.assert_array_equal(together, original.predict_proba(NEW_TEXTS))
    assert (classifier.predict(NEW_TEXTS) == NEW_LABELS).mean() > 0.7
    alone = np.concatenate([classifier.predict_proba([text]) for text in NEW_TEXTS[:6]])
    np.testing.assert_allclose(alone, together[:6], atol=1e-5)
    np.testing.assert_allclose(classifier.predict_proba(NEW_TEXTS[::-2]), together[::-2], atol=1e-5)


def test_a_text_of_the_corpus_gets_its_transductive_answer_where_no_text_reads_another(tmp_path, english):
    params = {"augmentation": "deletion", "contrast_batch": 32, "pos_graph": True, "entity_graph": True}
    network, original = trained("mi-delight", params)
    found = reloaded(original, tmp_path / "classifier").predict_proba(TEXTS)
    np.testing.assert_allclose(found, network.probabilities(np.arange(len(TEXTS))), atol=1e-5)


def test_empty_and_unknown_texts_get_the_shares_of_the_classes(original):
    found = original.predict_proba(["", None, float("nan"), "zzz qqq", "goal referee"])
    shares = np.unique(LABELS[:70], return_counts=True)[1] / 70
    np.testing.assert_allclose(found[:4], [shares] * 4)
    assert found[4].argmax() == 2


def test_texts_come_as_lists_arrays_series_or_frames(original, monkeypatch):
    texts = ["goal referee", None, "bank loan", "goal referee"]
    expected = original.predict_proba(texts)
    monkeypatch.setattr("tuner.classifying.classifier.BATCH", 2)
    frames = pd.DataFrame({"id": range(4), "Text": texts}), pd.DataFrame({"anything": texts})
    for form in (iter(texts), np.array(texts), pd.Series(texts, dtype="string"), *frames):
        np.testing.assert_allclose(original.predict_proba(form), expected, atol=1e-6)
    assert original.classes_.tolist() == ["health", "money", "sport"]
    assert original.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("texts", "message"),
    [("one text", "list of texts"), ([["a", "b"]], "not one text"), (pd.DataFrame({"a": [1], "b": [2]}), "'a', 'b'")],
)
def test_what_is_not_a_list_of_texts_is_refused(original, texts, message):
    with pytest.raises(InputError, match=message):
        original.predict(texts)


def test_predicting_leaves_the_random_numbers_of_torch_alone():
    classifier = trained("shine", {})[1]
    before = torch.get_rng_state()
    classifier.predict(NEW_TEXTS)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("name", ["member-1.safetensors", "views/*.npz", "views/*.parquet", "classifier.json"])
def test_a_damaged_file_is_named(tmp_path, original, name):
    save_classifier(original, tmp_path / "classifier")
    (path,) = (tmp_path / "classifier").glob(name)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{path.name} is .*damaged"):
        tuner.load_classifier(tmp_path / "classifier")


def test_a_later_format_is_refused(tmp_path, original):
    save_classifier(original, tmp_path / "classifier")
    path = tmp_path / "classifier" / "classifier.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        tuner.load_classifier(tmp_path / "classifier")


def test_a_classifier_is_replaced_only_by_a_complete_one(tmp_path, original):
    folder = tmp_path / "classifier"
    save_classifier(trained("shine", {})[1], folder)
    with pytest.raises(Exception, match="dtype"):
        save_classifier(Classifier(original.manifest, original.views, [{"bias": "not a tensor"}], {}), folder)
    assert "shine" in repr(tuner.load_classifier(folder))
    assert "propagate" in repr(reloaded(original, folder))
    assert [path.stem for path in folder.glob("views/*.npz")] == list(original.views)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_missing_tagger_is_named(tmp_path, english, monkeypatch):
    save_classifier(trained("shine", {"pos_graph": True})[1], tmp_path / "classifier")

    def missing():
        raise MissingResourceError("tagger.zip could not be downloaded.")

    monkeypatch.setattr("graphs.views.tag_graph.load_tagger", missing)
    with pytest.raises(MissingResourceError, match=r"needs NLTK's part-of-speech tagger: tagger\.zip"):
        tuner.load_classifier(tmp_path / "classifier")


def pickled_encoder(folder, seed):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["?", *FILLER.split(), *" ".join(TOPICS.values()).split()]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = np.random.default_rng(seed).normal(size=(len(words), 24)).astype(np.float32)
    encoder = SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)], device="cpu")
    encoder.save(str(folder), create_model_card=False, safe_serialization=False)
    return str(folder)


def test_an_encoder_from_a_folder_travels_with_the_classifier_and_is_no_pickle(tmp_path):
    _, original = trained("propagate", {"encoder": pickled_encoder(tmp_path / "own", seed=0)})
    expected = original.predict_proba(NEW_TEXTS)
    save_classifier(original, tmp_path / "classifier")
    shutil.rmtree(tmp_path / "own")
    moved = (tmp_path / "classifier").rename(tmp_path / "moved")
    np.testing.assert_allclose(tuner.load_classifier(moved).predict_proba(NEW_TEXTS), expected, atol=1e-6)
    assert {path.suffix for path in moved.rglob("*.*")} == {".json", ".safetensors", ".npz", ".parquet"}


def test_a_named_encoder_that_is_missing_or_has_changed_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    _, original = trained("propagate", {"encoder": pickled_encoder(tmp_path / "own", seed=0)})
    folder = tmp_path / "classifier"
    save_classifier(original, folder)
    (place,) = folder.glob("encoders/*")
    shutil.rmtree(place)
    edit_record(folder, files={}, params=original.manifest.params | {"encoder": "nobody/no-model"})
    with pytest.raises(
        MissingResourceError, match=r"(?s)needs the encoder 'nobody/no-model'.*classifier/encoders/own-"
    ):
        tuner.load_classifier(folder)
    pickled_encoder(place, seed=1)
    with pytest.raises(InputError, match="gives other vectors"):
        tuner.load_classifier(folder)


def test_a_hub_encoder_is_named_and_its_vectors_ignore_the_padding_of_a_batch(tmp_path, pretrained):
    encoder = pretrained("sentence-transformers/all-MiniLM-L6-v2")
    classifier = reloaded(trained("propagate", {"encoder": encoder})[1], tmp_path / "classifier")
    assert not (tmp_path / "classifier" / "encoders").exists()
    text = "the striker scored twice"  # the corpus has none of these words but the first
    assert classifier.predict([text]).tolist() == ["sport"]
    padded = classifier.predict_proba([text, "shares fell " * 40])[:1]
    np.testing.assert_allclose(padded, classifier.predict_proba([text]), atol=1e-5)


@pytest.mark.parametrize(("word_graph", "expected"), [(True, [True, False, False]), (False, [True, True, False])])
def test_tags_make_a_text_known_only_if_there_is_nothing_else(english, word_graph, expected):
    found = trained("shine", {"word_graph": word_graph, "pos_graph": True})[1].predict_proba(["goal", "zzz", ""])
    assert (found != found[2]).any(axis=1).tolist() == expected


@pytest.mark.parametrize(
    ("family", "params"), [*VARIANTS, ("shine", {"word_gnn": False}), ("shine", {"document_layer": "none"})]
)
def test_the_quick_way_gives_the_answers_of_a_pass_over_the_corpus_also_in_threads(monkeypatch, family, params):
    _, original = trained(family, params)
    with ThreadPoolExecutor(4) as pool:
        quick = np.concatenate(list(pool.map(original.predict_proba, [[text] for text in NEW_TEXTS])))
    monkeypatch.setattr("model.training.predictor", lambda *_: None)
    # A copy has yet to make its predictors.
    np.testing.assert_allclose(quick, copy(original).predict_proba(NEW_TEXTS), atol=1e-5)


def test_an_edited_class_list_is_refused_and_saving_again_mends_it(tmp_path, original):
    save_classifier(original, folder := tmp_path / "classifier")
    stored = json.loads((folder / "classifier.json").read_text())
    (folder / "classifier.json").write_text(json.dumps(stored | {"classes": dict(reversed(stored["classes"].items()))}))
    with pytest.raises(InputError, match="damaged or was edited"):
        tuner.load_classifier(folder)
    assert reloaded(original, folder).predict(["goal referee"]).tolist() == ["sport"]
