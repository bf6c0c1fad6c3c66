import numpy as np
import pytest
import torch

from graphs.algebra.vectors import unit_rows
from graphs.resources.encoding import encode_exactly, encode_layers_exactly
from graphs.resources.layers import Layer
from graphs.resources.pretrained import load_encoder
from graphs.support import InputError
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from tests.mock_hub import tiny_encoder
from tests.support import made_up_rows

pytestmark = pytest.mark.usefixtures("cache")
TEXTS = [text for text, _ in made_up_rows(10)]
PROMPT = "today report "


def layer_of(encoder, **params):
    return make_settings("ridge", {"encoder": str(encoder), "text_vectors": "encoder-layer"} | params)


@pytest.mark.parametrize(("pooling", "tokens"), [("mean", slice(None)), ("first", slice(1)), ("start", slice(3, 6))])
def test_a_layer_is_that_of_the_text_alone_and_its_start_lies_after_the_prompt(tmp_path, pooling, tokens):
    name = str(tiny_encoder(tmp_path / "encoder", layers=4))
    texts = [TEXTS[0], f"{TEXTS[1]} {TEXTS[2]}", "bank loan tax"]
    found = encode_layers_exactly(name, texts, PROMPT, [Layer(0.5, pooling)])
    encoder = load_encoder(name)
    with torch.no_grad():
        inputs = (encoder.tokenizer(PROMPT + text, return_tensors="pt") for text in texts)
        states = [encoder[0].auto_model(**each, output_hidden_states=True).hidden_states[2][0] for each in inputs]
    expected = unit_rows(np.stack([each[tokens].mean(dim=0) for each in states]))
    np.testing.assert_allclose(found[Layer(0.5, pooling)], expected, atol=1e-5)
    np.testing.assert_allclose(found[None], encode_exactly(name, texts, PROMPT), atol=1e-5)


def test_a_new_text_is_read_as_it_was_in_the_corpus(tmp_path):
    for settings in (
        layer_of(tiny_encoder(tmp_path / "encoder", layers=2)),
        make_settings("ridge", {"text_vectors": "hashed-ngrams"}),
    ):
        view = ArtifactBuilder(TEXTS).build(settings).text
        np.testing.assert_allclose(view.reader()(TEXTS[:3]).vectors, view.vectors[:3], atol=0.02)


def test_an_encoder_without_layers_is_not_probed_and_is_refused_if_asked_for(tmp_path):
    for encoder in (tiny_encoder(tmp_path / "encoder", static=True), "none"):
        settings = layer_of(encoder)
        assert not settings.views()["text"].is_possible()
        with pytest.raises(InputError, match="no inner layers"):
            ArtifactBuilder(TEXTS).build(settings)


def test_ngrams_know_a_misspelt_word_but_not_what_one_text_alone_holds():
    texts = [f"{word}{end}" for end in ("", "s") for word in ("refund", "delivery", "password")] + ["refund xqzj"]
    view = ArtifactBuilder(texts).build(make_settings("ridge", {"text_vectors": "hashed-ngrams"})).text
    new = view.reader()(["refnud", "delivry", "pasword", "xqzj"])
    assert (new.vectors[:3] @ view.vectors[:3].T).argmax(axis=1).tolist() == [0, 1, 2]
    assert new.known.tolist() == [True, True, True, False]
    np.testing.assert_allclose(view.vectors[-1], view.vectors[0], atol=1e-6)
    assert view.can_read(["refund?", "東京?"]).tolist() == [True, False]
