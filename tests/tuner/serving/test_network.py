import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.mock_student import SPECIAL, byte_tokenizer, summing_graph, word_tokenizer
from tuner.serving.network import Network, default_threads

WORDS = list("abcdefgh")
# Eighths add up exactly in any order, so a difference between batches is never mere rounding.
SCORES = np.random.default_rng(0).integers(-16, 16, size=(len(SPECIAL) + len(WORDS), 3)) / 8
WINDOW = 8


def network(threads=1):
    return Network(summing_graph(SCORES), word_tokenizer(WORDS, WINDOW), threads)


def literal_logits(text):
    ids = [len(SPECIAL) + WORDS.index(word) for word in text.split()]
    windows = [ids[at : at + WINDOW - 2] for at in range(0, len(ids), WINDOW - 2)]
    return np.average([SCORES[[1, *each, 2]].sum(axis=0) for each in windows], 0, list(map(len, windows)))


def random_texts(count):
    random = np.random.default_rng(1)
    return [" ".join(random.choice(WORDS, random.integers(1, 20))) for _ in range(count)]


@pytest.mark.parametrize("threads", [1, 2])
def test_windows_are_averaged_by_their_tokens(threads):
    texts = random_texts(4200)
    logits = network(threads).run(texts).logits
    np.testing.assert_allclose(logits, list(map(literal_logits, texts)), atol=1e-5)


def test_a_text_gets_the_same_alone_in_a_batch_and_from_any_thread():
    texts = random_texts(200)
    shared = network()
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: shared.run([text]), texts))
    for together, each in zip(shared.run(texts), zip(*alone, strict=True), strict=True):
        np.testing.assert_array_equal(together, np.concatenate(each))


def test_a_text_is_known_by_any_token_of_its_own():
    assert network().run(["", "zz yy", "zz a", "zz " * 20 + "a"]).known.tolist() == [False, False, True, True]


def test_texts_without_a_token_do_not_reach_the_graph():
    bare = Network(summing_graph(np.ones((256, 2))), byte_tokenizer(), 1)
    outputs = bare.run(["", "é"])
    assert outputs.logits.tolist() == [[0, 0], [2, 2]]
    assert outputs.known.tolist() == [False, True]
    assert bare.run([""]).novelty.tolist() == [1]
    assert bare.run([]).logits.shape == (0, 2)


def test_the_threads_follow_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert default_threads() == 3
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert 1 <= default_threads() <= os.cpu_count()


def test_telemetry_is_off_before_onnxruntime_is_imported():
    code = "import os, sys, tuner.serving; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=unset, text=True).split() == ["1", "False"]
