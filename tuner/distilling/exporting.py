"""Write a student as an ONNX graph."""

import copy
import io
import warnings

import onnx
import torch
from torch import Tensor

from tuner.distilling.network import StudentNetwork
from tuner.distilling.quantizing import quantize

__all__ = ["export"]

_INPUTS = ["input_ids", "attention_mask"]
_OPSET = 18


def export(student: StudentNetwork, samples: list[tuple[Tensor, Tensor]]) -> bytes:
    """In int8, with the scales that suit these batches of token ids and masks."""
    student = copy.deepcopy(student).cpu().eval()
    student.body.for_export()
    # A padded example, or the trace would leave out the masking that this one does not need.
    example = torch.ones(2, 8, dtype=torch.int64), torch.ones(2, 8, dtype=torch.int64).tril(6)
    axes = {name: {0: "texts", 1: "tokens"} for name in _INPUTS} | {"logits": {0: "texts"}, "novelty": {0: "texts"}}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Tracing takes two seconds, where torch's newer exporter takes fifteen.
        torch.onnx.export(
            student,
            example,
            file,  # type: ignore[arg-type]
            input_names=_INPUTS,
            output_names=["logits", "novelty"],
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    feeds = [{name: each.cpu().numpy() for name, each in zip(_INPUTS, sample, strict=True)} for sample in samples]
    return bytes(quantize(onnx.load_from_string(file.getvalue()), feeds).SerializeToString())
