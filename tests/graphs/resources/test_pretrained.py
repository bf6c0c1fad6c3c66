import json
import os
import shutil
import socket

import numpy as np
import pytest

from graphs.resources.encoding import encode
from graphs.resources.pretrained import is_on_this_machine, load_encoder, model_identity
from graphs.support import MissingResourceError
from graphs.text.augmentation import replace_from_context
from graphs.views.builder import ArtifactBuilder
from graphs.views.encoder import DEFAULT_ENCODER
from tests.graphs.helpers import choose_views
from tests.support import TOPICS, made_up_rows, run_module, write_csv

WORDS = " ".join(TOPICS.values()).split()
WITHOUT_NLTK = ("--model", "propagate", "--no-english-resources")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An untrained BERT, which serves as an encoder and as a masked language model."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    BertTokenizer(vocab=vocabulary, model_max_length=16).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertForMaskedLM(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture
def no_hub(tmp_path):
    """An environment with no models, whose hub is a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield inherited | {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": hub, "no_proxy": "127.0.0.1"}


def test_an_encoder_can_be_a_folder(folder, cache):
    texts = ["bank loan market", "goal", "", "goal", "doctor " * 600]
    options = choose_views(encoder=str(folder), pos_graph=False, entity_graph=False, text_view=True)
    built = ArtifactBuilder(texts).build(options)
    assert built.graphs["word"].features.shape == built.text.vectors.shape == (5, 8)
    assert built.text.neighbours[[1, 3], 0].tolist() == [3, 1]
    one_by_one = [load_encoder(str(folder)).encode(text, normalize_embeddings=True) for text in texts]
    np.testing.assert_allclose(encode(str(folder), texts, "texts"), one_by_one, atol=0.02)


def test_a_folder_is_known_by_its_content_and_a_broken_one_is_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert model_identity(str(copy)) == model_identity(str(folder))
    (copy / "model.safetensors").write_bytes(b"cut short")
    assert model_identity(str(copy)) != model_identity(str(folder))
    with pytest.raises(MissingResourceError, match="could not be loaded"):
        load_encoder(str(copy))


def test_context_replaces_content_words_by_other_words(folder):
    texts = [["the", "bank", "of", "42", "loan"], ["the"], [], WORDS]
    short, stop, empty, long = replace_from_context(texts, str(folder))
    assert [old == new for old, new in zip(texts[0], short, strict=True)] == [True, False, True, True, False]
    assert (stop, empty) == (["the"], [])
    assert set(long) <= set(WORDS) and long[:14] != WORDS[:14] and long[14:] == WORDS[14:]


def test_a_cached_model_without_an_owner_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    files = [f"snapshots/{'0' * 40}/{name}" for name in ("config.json", "model.safetensors", "vocab.txt")]
    for name in ("refs/main", f".no_exist/{'0' * 40}/modules.json", *files):
        (path := tmp_path / "models--old-bert" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("0" * 40)
    assert is_on_this_machine("old-bert")
    assert not is_on_this_machine("new-bert") and not is_on_this_machine("/no/such/folder")


def test_the_default_encoder_knows_what_is_alike(pretrained):
    doctor, physician, goal = encode(pretrained(DEFAULT_ENCODER), ["doctor", "physician", "goal"], "words")
    assert doctor @ physician > doctor @ goal + 0.3


def test_an_unreachable_encoder_stops_a_users_file_with_our_message_alone(no_hub, tmp_path):
    dataset = write_csv(tmp_path / "news.csv", made_up_rows())
    result = run_module("prepare", "--dataset", dataset, *WITHOUT_NLTK, env=no_hub)
    assert result.code == 2
    _read, cause, remedy = result.err.splitlines()
    assert cause.startswith(f"error: The encoder '{DEFAULT_ENCODER}' could not be loaded")
    assert "--encoder none" in remedy


def test_the_demo_goes_on_without_an_unreachable_encoder(no_hub):
    result = run_module("prepare", "--dataset", "demo", *WITHOUT_NLTK, "--json", env=no_hub)
    assert result.json["texts"] > 1000 and len(result.json["classes"]) == 6
    assert f"{DEFAULT_ENCODER}. Using encoder=none." in result.err
    assert "Retrying" not in result.err


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_an_encoder_in_half_precision_gives_the_same_vectors(folder, tmp_path, precision):
    import torch
    from transformers import AutoModel

    copy = shutil.copytree(folder, tmp_path / precision)
    AutoModel.from_pretrained(folder).to(getattr(torch, precision)).save_pretrained(copy)
    np.testing.assert_allclose(encode(str(copy), WORDS, "texts"), encode(str(folder), WORDS, "texts"), atol=0.05)


def test_the_remedy_for_an_encoder_with_code_of_its_own_works(cli, folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "custom")
    (copy / "own.py").write_text(
        "from transformers import BertConfig, BertModel\n"
        "class OwnConfig(BertConfig):\n    model_type = 'own'\n"
        "class OwnModel(BertModel):\n    config_class = OwnConfig\n"
    )
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.OwnConfig", "AutoModel": "own.OwnModel"}}
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | own))
    with pytest.raises(MissingResourceError, match="TUNER_TRUST_REMOTE_CODE=1"):
        load_encoder(str(copy))
    flags = ("--dataset", write_csv(tmp_path / "news.csv", made_up_rows(4)), "--encoder", copy, "--json")
    monkeypatch.setenv("TUNER_TRUST_REMOTE_CODE", "1")
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    (tmp_path / "modules").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "modules")
    assert cli("fit", *flags).json["labelled"] == 12


def test_no_gpu_per_trial_keeps_encoding_off_the_gpu(folder, tmp_path, monkeypatch):
    from tuner import api

    asked = []
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("graphs.support.process._cuda_works", lambda: True)
    monkeypatch.setattr("graphs.resources.pretrained._encoder_on", lambda name, device: asked.append(device) or 1 / 0)
    for share in (0, 0.5):
        with pytest.raises(ZeroDivisionError):
            dataset = write_csv(tmp_path / "news.csv", made_up_rows(5, seed=77))
            api.search(dataset, models=["ridge"], encoder=folder, gpus_per_trial=share, workdir=tmp_path / "runs")
    assert asked == ["cpu", "cuda"]
