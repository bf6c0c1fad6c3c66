"""A student that is built by hand: it adds up a row of scores for each token."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from tests.support import FILLER, TOPICS, made_up_rows
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import Manifest
from tuner.classifying.student_folder import References, save_student
from tuner.serving.network import Network

SPECIAL = ["[UNK]", "[CLS]", "[SEP]"]


def word_tokenizer(words, window=16):
    vocabulary = {token: at for at, token in enumerate([*SPECIAL, *words])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.enable_truncation(window)
    return tokenizer


def byte_tokenizer(window=64):
    vocabulary = {token: at for at, token in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = Tokenizer(models.BPE(vocabulary, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.enable_truncation(window)
    return tokenizer


def summing_graph(scores, bias=0.0):
    """logits = bias + the sum of the tokens' `scores` [tokens, classes], and novelty = 1 - sigmoid(the largest)."""
    constants = {"scores": np.float32(scores), "bias": np.float32(bias), "one": np.array([1]), "two": np.array([2])}
    nodes = [
        helper.make_node("Gather", ["scores", "input_ids"], ["rows"]),
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
        helper.make_node("Unsqueeze", ["mask", "two"], ["weights"]),
        helper.make_node("Mul", ["rows", "weights"], ["masked"]),
        helper.make_node("ReduceSum", ["masked", "one"], ["sums"], keepdims=0),
        helper.make_node("Add", ["sums", "bias"], ["logits"]),
        helper.make_node("ReduceMax", ["logits", "one"], ["best"], keepdims=0),
        helper.make_node("Neg", ["best"], ["doubt"]),
        helper.make_node("Sigmoid", ["doubt"], ["novelty"]),
    ]
    describe = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "student",
        [describe(name, TensorProto.INT64, ["batch", "tokens"]) for name in ("input_ids", "attention_mask")],
        [
            describe("logits", TensorProto.FLOAT, ["batch", np.shape(scores)[1]]),
            describe("novelty", TensorProto.FLOAT, ["batch"]),
        ],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9).SerializeToString()


def topic_graph(bias=0.0):
    """A graph and its tokenizer for `made_up_rows`: each word of a topic speaks for it, some more than others."""
    words = [*" ".join(TOPICS.values()).split(), *FILLER.split()]
    topics = np.array([[word in own.split() for own in TOPICS.values()] for word in [*SPECIAL, *words]])
    strengths = 1 + np.arange(len(topics))[:, None] / 64  # their sums are exact
    return summing_graph(topics * strengths, bias), word_tokenizer(words)


def mock_teacher(labels=200, **manifest):
    """It has no members, as saving a student reads only its manifest and its number of labelled texts."""
    facts = {"classes": dict(zip(TOPICS, (50, 100, 50), strict=True)), "novelty_views": ["text"] if labels else []}
    described = Manifest(model="ridge", params={}, members=[], temperature=1, texts=200, **facts | manifest)
    return Classifier(described, {}, [], {"reference": np.zeros(labels)})


def save_topic_student(folder, teacher=None, held_out=300, teacher_novelty=None, **arguments):
    teacher = teacher or mock_teacher()
    model, tokenizer = topic_graph(bias=-2.0 if teacher.manifest.separator else 0.0)
    texts = [text for text, _ in made_up_rows(100, seed=1)][:held_out]
    novelty = np.linspace(0, 1, held_out + 2)[1:-1] if teacher_novelty is None else teacher_novelty
    usual = {
        "model": model,
        "tokenizer": tokenizer,
        "student": {"name": "sums", "agreement": 0.9, "ms": 0.1, "texts_per_second": 1e4, "megabytes": 0.1},
        "references": References(Network(model, tokenizer).run(texts), novelty),
        "texts": texts,
        "origin": {},
    }
    save_student(folder, teacher=teacher, **usual | arguments)
    return folder
