import numpy as np
import pytest

from graphs.resources.encoding import Encoding, encode_with
from graphs.resources.layers import Layer
from graphs.resources.pretrained import load_encoder
from tests.mock_hub import WORDS, tiny_encoder


@pytest.fixture
def texts():
    """All have as many characters, but one to thirty tokens."""
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS[5:], words)).ljust(300, "x") for words in rng.integers(1, 30, 320)]


@pytest.mark.parametrize("layers", [(), (Layer(0.5, "mean"),)])
def test_little_padding_goes_through_the_encoder(tmp_path, texts, layers):
    encoder = load_encoder(str(tiny_encoder(tmp_path / "encoder", layers=2)))
    masks = []
    encoder[0].register_forward_pre_hook(lambda _, inputs: masks.append(inputs[0]["attention_mask"].flatten()))
    Encoding("", layers=layers, whole=False).run(encoder, texts)
    assert np.concatenate(masks).mean() > 0.85


@pytest.mark.parametrize("static", [False, True])
def test_each_text_gets_the_vector_that_it_has_alone(tmp_path, texts, static):
    encoder = load_encoder(str(tiny_encoder(tmp_path / "encoder", static=static)))
    alone = np.concatenate([encode_with(encoder, [text]) for text in texts[:70]])
    assert np.allclose(encode_with(encoder, texts[:70]), alone, atol=1e-5)
    assert not np.allclose(alone[1:], alone[:-1], atol=1e-5)
