"""Round a graph's token vectors and its products with each token to 8 bits.

onnxruntime's dynamic quantization takes its scales from the whole batch, so a text's answer would depend on its
companions. Its static one gives each tensor a single scale, which a few huge channels of a transformer use up. Here the
scales are fixed too, and those channels are first evened out (SmoothQuant, Xiao et al., 2023).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from tuner.serving.network import open_session

__all__ = ["quantize"]

Array = NDArray[Any]
Feeds = Sequence[Mapping[str, Array]]

_WEIGHT_LEVELS = 63  # with 127, the sums overflow on processors that lack VNNI
_TABLE_LEVELS = 127
_SMALLEST = 2**14  # fewer weights are not worth it
_TINY = 1e-8


def quantize(model: onnx.ModelProto, feeds: Feeds) -> onnx.ModelProto:
    """`feeds` are inputs like those that it will get."""
    weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    large = {name for name, array in weights.items() if array.ndim == 2 and array.size >= _SMALLEST}
    products = [node for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in large]
    ranges = _ranges(model, sorted({node.input[0] for node in products}), feeds)
    graph = _Graph()
    for node in model.graph.node:
        if node in products and node.input[0] in ranges:
            graph.add_product(node.input[0], *ranges[node.input[0]], weights[node.input[1]], node.output[0])
        elif node.op_type == "Gather" and node.input[0] in large:
            graph.add_lookup(node.input[0], weights[node.input[0]], node.input[1], node.output[0])
        else:
            graph.nodes.append(node)
    used = {name for node in graph.nodes for name in node.input}
    constants = [each for each in model.graph.initializer if each.name in used] + graph.constants
    rounded = helper.make_graph(graph.nodes, "student", model.graph.input, model.graph.output, constants)
    return helper.make_model(rounded, opset_imports=model.opset_import, ir_version=model.ir_version)


def _ranges(model: onnx.ModelProto, names: list[str], feeds: Feeds) -> dict[str, tuple[Array, Array]]:
    """The least and the most of each channel, for those of these tensors that have a row for each token."""
    if not names:
        return {}
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(probed.SerializeToString(), threads=1)
    ranges: dict[str, tuple[Array, Array]] = {}
    for feed in feeds:
        for name, values in zip(names, session.run(names, feed), strict=True):
            if values.ndim == 3:
                tokens = values.reshape(-1, values.shape[2])
                low, high = ranges.get(name, (0, 0))
                ranges[name] = np.minimum(low, tokens.min(axis=0)), np.maximum(high, tokens.max(axis=0))
    return ranges


class _Graph:
    """The nodes of the rounded graph, and the constants that they add."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._rounded: dict[str, str] = {}
        self._tables: dict[str, list[str]] = {}

    def add_product(self, source: str, low: Array, high: Array, weight: Array, output: str) -> None:
        """`source` @ `weight`, where each channel of `source` lies between `low` and `high`."""
        reach = np.maximum(high, -low)
        evening = np.sqrt(np.maximum(reach, 0.01 * reach.max()) + _TINY)
        least, most = (low / evening).min(), (high / evening).max()
        step = np.float32((most - least) / 255 + _TINY)
        zero = self._constant(np.uint8(np.round(-least / step)))
        if source not in self._rounded:  # queries, keys and values share theirs
            evened = self._node("Mul", source, self._constant(1 / evening))
            self._rounded[source] = self._node("QuantizeLinear", evened, self._constant(step), zero)
        integers, steps = _to_integers(weight * evening[:, None], _WEIGHT_LEVELS, axis=0)
        sums = self._node("MatMulInteger", self._rounded[source], self._constant(integers), zero)
        # onnxruntime makes one operator of a product, a cast and a product of these two scales.
        scales = self._node("Mul", self._constant(step), self._constant(steps[0]))
        self._node("Mul", self._node("Cast", sums, to=TensorProto.FLOAT), scales, output=output)

    def add_lookup(self, name: str, table: Array, rows: str, output: str) -> None:
        """`table`[`rows`]"""
        if name not in self._tables:  # a graph may look one table up several times
            self._tables[name] = list(map(self._constant, _to_integers(table, _TABLE_LEVELS, axis=1)))
        integers, steps = self._tables[name]
        vectors = self._node("Cast", self._node("Gather", integers, rows), to=TensorProto.FLOAT)
        self._node("Mul", vectors, self._node("Gather", steps, rows), output=output)

    def _node(self, operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or f"int8/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"int8/constant_{len(self.constants)}"))
        return self.constants[-1].name


def _to_integers(values: Array, levels: int, axis: int) -> tuple[Array, Array]:
    """Whole numbers up to ±`levels`, and the size of their step, which is the same along `axis`."""
    steps = np.abs(values).max(axis=axis, keepdims=True) / levels + _TINY
    return np.round(values / steps).astype(np.int8), steps.astype(np.float32)
