"""Models from a mock hub: downloads that are incomplete, models that are updated, and classifiers that hold them."""

import json
import shutil
import socket
from contextlib import nullcontext
from unittest.mock import MagicMock

import huggingface_hub
import numpy as np
import pytest

from graphs.resources import pretrained
from graphs.resources.pretrained import is_on_this_machine, load_encoder, unload_encoders
from graphs.support import InputError, MissingResourceError
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from tests.mock_hub import MockHub, tiny_encoder
from tests.support import made_up_rows, write_csv
from tuner import ShortTextClassifier, api, load_classifier
from tuner.store.searches import Search

NAME = "owner/tiny"
TEXTS = ["bank loan market", "goal team", "doctor virus fever"]
NETWORK = ["config.json", "model.safetensors"]
TOKENIZER = ["tokenizer.json", "tokenizer_config.json"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoders") / "old")


@pytest.fixture(scope="module")
def new(old):
    return tiny_encoder(old.with_name("new"), seed=1)


@pytest.fixture
def hub(old, tmp_path, monkeypatch):
    """It has `old` as NAME. The caches are empty, and nothing else can be reached."""
    hub = MockHub()
    hub.first = hub.publish(NAME, old)
    connect = socket.socket.connect

    def only_to_the_hub(self, address):
        assert address == hub.server_address
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_to_the_hub)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10)
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SENTENCE_TRANSFORMERS_HOME", raising=False)
    unload_encoders()
    yield hub
    hub.shutdown()
    hub.server_close()


@pytest.fixture
def news(tmp_path):
    return write_csv(tmp_path / "news.csv", made_up_rows(12))


@pytest.fixture
def without_mlflow(monkeypatch):
    """It takes longer to start than all these tests take."""
    monkeypatch.setattr("tuner.runtime.executor.recording", lambda *_: nullcontext())
    monkeypatch.setattr("tuner.store.tracking.tracker.Tracker", MagicMock())
    monkeypatch.setattr("tuner.classifying.pyfunc.log_classifier", lambda *_: MagicMock(artifact_location="nowhere"))


def update(hub, folder):
    """The authors publish another model under the name, and some other program fetches it."""
    hub.publish(NAME, folder)
    huggingface_hub.snapshot_download(NAME)
    unload_encoders()


def forget_downloads(hub, tmp_path):
    shutil.rmtree(tmp_path / "hub")
    shutil.rmtree(tmp_path / "cache")
    unload_encoders()
    hub.requests.clear()


def assert_is(name, folder):
    np.testing.assert_allclose(load_encoder(name).encode(TEXTS), load_encoder(str(folder)).encode(TEXTS), atol=1e-6)


def vectors(encoder, texts):
    return ArtifactBuilder(texts).build(make_settings("ridge", {"encoder": str(encoder)})).text.vectors


@pytest.mark.parametrize(
    "cached", [["config.json"], ["modules.json"], NETWORK, NETWORK + TOKENIZER, ["modules.json", *NETWORK, *TOKENIZER]]
)
def test_a_model_that_is_partly_cached_is_completed(hub, old, cached):
    for file in cached:
        huggingface_hub.hf_hub_download(NAME, file)
    assert not is_on_this_machine(NAME)
    assert_is(NAME, old)
    assert is_on_this_machine(NAME)


@pytest.mark.parametrize(
    "file", ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json", "tokenizer.json", NETWORK[1]]
)
def test_a_download_that_breaks_off_fails_and_the_next_one_mends_it(hub, old, file):
    hub.failing = {file}
    with pytest.raises(MissingResourceError, match="could not be loaded"):
        load_encoder(NAME)
    assert not is_on_this_machine(NAME)
    hub.failing = set()
    assert_is(NAME, old)


def test_offline_makes_no_request_for_a_model_that_is_partly_cached(hub, news):
    huggingface_hub.hf_hub_download(NAME, "config.json")
    hub.requests.clear()
    members = api.fit(news, encoder=NAME, offline=True)["members"]
    assert {member["encoder"] for member in members} - {"hashed-ngrams"} == {"none"}
    assert hub.requests == []


@pytest.mark.parametrize("has_listing", [True, False])
def test_what_another_program_fetched_whole_needs_no_request(hub, old, tmp_path, has_listing):
    huggingface_hub.snapshot_download(NAME)
    if not has_listing:  # as earlier clients left it
        shutil.rmtree(tmp_path / "hub" / "models--owner--tiny" / "trees")
    hub.requests.clear()
    assert_is(NAME, old)
    assert hub.requests == []


def test_only_one_format_of_the_weights_is_fetched_and_an_owner_is_optional(hub, old, tmp_path):
    copy = shutil.copytree(old, tmp_path / "copy")
    (copy / "onnx").mkdir()
    others = ["pytorch_model.bin", "tf_model.h5", "onnx/model.onnx", "onnx/tokenizer.json"]
    for file in others:
        (copy / file).write_text("large")
    for repo, name in (("sentence-transformers/short", "short"), ("ownerless", "ownerless")):
        hub.publish(repo, copy)
        assert_is(name, old)
        assert is_on_this_machine(name)
    assert not [path for path in hub.requests if path.endswith(tuple(others))]


def test_a_folder_without_its_tokenizer_is_refused(old, tmp_path):
    copy = shutil.copytree(old, tmp_path / "copy", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    with pytest.raises(MissingResourceError, match="could not be loaded"):
        load_encoder(str(copy))


def test_no_model_takes_kernels_from_the_hub(old):
    assert not load_encoder(str(old)).transformers_model.use_kernels
    assert not pretrained.load_masked_model(str(old))[1].use_kernels


def test_a_warm_fit_loads_no_model_and_makes_no_request(hub, news, tmp_path, monkeypatch):
    cold = api.fit(news, encoder=NAME, save=tmp_path / "saved")
    hub.requests.clear()
    monkeypatch.setattr(pretrained, "_encoder_on", None)
    assert api.fit(news, encoder=NAME, save=tmp_path / "saved")["estimate"] == cold["estimate"]
    assert hub.requests == []


def test_after_an_update_no_old_vector_is_used(hub, new):
    before = vectors(NAME, TEXTS)
    update(hub, new)
    for texts in (TEXTS, [*TEXTS, "tax budget"]):
        np.testing.assert_allclose(vectors(NAME, texts), vectors(new, texts), atol=0.05)
    assert not np.allclose(vectors(NAME, TEXTS), before, atol=0.05)


def test_a_folder_that_is_trained_again_is_loaded_again(hub, old, new, tmp_path):
    folder = shutil.copytree(old, tmp_path / "own")
    vectors(folder, TEXTS)
    shutil.copytree(new, folder, dirs_exist_ok=True)
    vectors(folder, TEXTS)
    assert_is(str(folder), new)


def test_a_classifier_keeps_its_commit_and_training_again_takes_the_new_one(hub, new, news, tmp_path):
    api.fit(news, encoder=NAME, save=tmp_path / "first")
    before = load_classifier(tmp_path / "first").predict_proba(TEXTS)
    update(hub, new)
    api.fit(news, encoder=NAME, save=tmp_path / "second")
    assert not np.allclose(load_classifier(tmp_path / "second").predict_proba(TEXTS), before, atol=1e-3)
    forget_downloads(hub, tmp_path)
    np.testing.assert_allclose(load_classifier(tmp_path / "first").predict_proba(TEXTS), before, atol=1e-6)


def test_a_records_name_takes_no_download_and_is_the_same_under_any_commit(hub, new):
    def keys():
        return ArtifactBuilder(TEXTS).keys(make_settings("ridge", {"encoder": NAME}))

    without_the_model = keys()
    assert hub.requests == []
    update(hub, new)
    built = ArtifactBuilder(TEXTS).build(make_settings("ridge", {"encoder": NAME}))
    assert keys() == without_the_model == {name: view.key for name, view in built.views.items()}


@pytest.mark.usefixtures("without_mlflow")
def test_a_search_goes_on_with_the_commit_that_it_began_with(hub, new, news, tmp_path, monkeypatch):
    options = {"models": ["ridge"], "encoder": NAME, "seeds": 2, "workdir": tmp_path / "runs"}
    options["params"] = {"text_vectors": "encoder"}
    api.search(news, trials=1, **options)
    update(hub, new)
    shutil.rmtree(tmp_path / "cache")
    loaded = []
    encoder_on = pretrained._encoder_on
    monkeypatch.setattr(pretrained, "_encoder_on", lambda name, device: loaded.append(name) or encoder_on(name, device))
    api.search(news, trials=2, **options)
    assert Search(tmp_path / "runs" / "news").header.commits == {NAME: hub.first}
    assert set(loaded) == {f"{NAME}@{hub.first}"}

    shutil.rmtree(tmp_path / "hub" / "models--owner--tiny" / "snapshots" / hub.first)
    hub.requests.clear()
    with pytest.raises(MissingResourceError, match="Run without --offline"):
        api.search(news, trials=3, offline=True, **options)
    assert hub.requests == []


@pytest.mark.usefixtures("without_mlflow")
def test_a_final_bundles_each_encoder_once_and_from_the_commit_that_it_scored(hub, old, new, news, tmp_path):
    second = hub.publish("owner/other", new)
    views = [{"encoder": NAME}, {"encoder": NAME, "encoder_prompt": "today "}, {"encoder": "owner/other"}]
    members = [{"model": "ridge", "weight": 0.25, "params": params} for params in views]
    members.append({"model": "finetune", "weight": 0.25, "params": {"encoder": NAME, "encoder_steps": 2}})
    config = {"format": 4, "dataset": {"source": str(news)}, "model": "blend"}
    (tmp_path / "blend.yaml").write_text(json.dumps(config | {"params": {"members": members, "sharpness": 1.0}}))
    options = {"seeds": 1, "skip_default": True, "workdir": tmp_path / "runs"}
    api.final(tmp_path / "blend.yaml", save=tmp_path / "plain", **options)
    expected = load_classifier(tmp_path / "plain").predict_proba(TEXTS)
    update(hub, new)
    api.final(tmp_path / "blend.yaml", save=tmp_path / "bundled", bundle_encoders=True, **options)

    held = {path.parent.name for path in tmp_path.glob("bundled/**/model.safetensors")}
    assert held == {f"owner--tiny-{hub.first[:8]}", f"owner--other-{second[:8]}"}
    assert len({path.stat().st_mode for path in tmp_path.glob("bundled/encoders/*/*.*")}) == 1
    assert not (tmp_path / "plain" / "encoders").exists()
    forget_downloads(hub, tmp_path)
    hub.commits.clear()
    moved = (tmp_path / "bundled").rename(tmp_path / "moved")
    np.testing.assert_allclose(load_classifier(moved).predict_proba(TEXTS), expected, atol=1e-5)
    assert hub.requests == []
    with pytest.raises(MissingResourceError, match="--bundle-encoders"):
        load_classifier(tmp_path / "plain")


def test_fit_and_the_estimator_bundle_too(hub, cli, news, tmp_path):
    assert cli("fit", "--dataset", news, "--encoder", NAME, "--save", tmp_path / "fit", "--bundle-encoders").code == 0
    estimator = ShortTextClassifier(NAME).fit(*zip(*made_up_rows(12), strict=True))
    estimator.save(tmp_path / "estimator", bundle_encoders=True)
    expected = estimator.predict_proba(TEXTS)
    forget_downloads(hub, tmp_path)
    for folder in ("fit", "estimator"):
        np.testing.assert_allclose(load_classifier(tmp_path / folder).predict_proba(TEXTS), expected, atol=1e-5)
    assert hub.requests == []


def test_bundling_needs_a_folder(news):
    with pytest.raises(InputError, match="Add --save"):
        api.fit(news, bundle_encoders=True)


@pytest.mark.usefixtures("without_mlflow")
def test_a_search_says_that_it_does_without_a_larger_encoder_that_the_hub_lacks(hub, news, tmp_path, capsys):
    space = tmp_path / "space.yaml"
    space.write_text(f"encoders: [{{name: {NAME}}}]\nlarger: [{{name: owner/gone}}]\nblend: true\nridge: default\n")
    for trials in (1, 2):  # and it resumes
        assert (
            api.search(news, space=str(space), trials=trials, seeds=2, workdir=tmp_path / "runs")["winner"] == "blend"
        )
    assert capsys.readouterr().err.count("does without owner/gone") == 1
    assert Search(tmp_path / "runs" / "news").header.strategy.larger == []


def test_a_timeout_of_years_still_downloads(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10**9)
    load_encoder(NAME)
    assert is_on_this_machine(NAME)
