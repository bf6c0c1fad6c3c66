"""A student that is built by hand: it adds up a row of scores for each token."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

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
