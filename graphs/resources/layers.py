"""Read an encoder's inner layers during the pass that gives its output.

The last layers are trained to keep a text's topic. Those before them still hold its form, such as the kind of question.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.batching import batches_by_tokens, in_text_order
from graphs.support import InputError

if TYPE_CHECKING:
    from torch import Tensor, nn

__all__ = ["Layer", "Pooling", "count_layers", "layer_stack", "read_layers", "transformer_of"]

Pooling = Literal["mean", "first", "start"]
_START_TOKENS = 3


class Layer(NamedTuple):
    """A layer, and how its tokens become one vector.

    Attributes:
        depth: The share of the encoder's layers that lie up to here, so that it means much the same in any encoder.
        pooling: The `mean` of all tokens, the special `first` one, or the mean of the three that `start` the text.
    """

    depth: float
    pooling: Pooling


def transformer_of(encoder: Any) -> Any:
    """The Hugging Face model inside a sentence encoder, or None, as in one of static embeddings."""
    return getattr(encoder[0], "auto_model", None)


def count_layers(encoder: Any) -> int:
    """How many layers of it can be read."""
    transformer = transformer_of(encoder)
    return int(getattr(transformer.config, "num_hidden_layers", 0)) if transformer else 0


def layer_stack(transformer: Any) -> "tuple[str, nn.ModuleList] | None":
    """The list of a transformer's layers, and where that lies."""
    from torch import nn

    count = getattr(transformer.config, "num_hidden_layers", 0) if transformer else 0
    modules = transformer.named_modules() if count else ()
    return next(
        ((path, each) for path, each in modules if isinstance(each, nn.ModuleList) and len(each) == count), None
    )


def read_layers(
    encoder: Any, texts: Sequence[str], prompt: str, layers: Sequence[Layer], batch_size: int
) -> list[Vectors]:
    """Unit vectors of the output, and then of each layer, for texts that begin with `prompt`. [texts, d] each"""
    import torch

    if not count_layers(encoder):
        raise InputError("This encoder has no inner layers to read. Choose another, or --set text_vectors=encoder.")
    own_prompt = encoder.prompts.get(encoder.default_prompt_name)
    lead = _lead(encoder, prompt, own_prompt)
    batches = batches_by_tokens(encoder, texts, batch_size)
    vectors = []
    config = transformer_of(encoder).config
    gave_layers = config.output_hidden_states
    config.output_hidden_states = True
    try:
        with torch.inference_mode():
            for batch in batches:
                inputs = encoder.preprocess([texts[place] for place in batch], prompt=own_prompt)
                vectors.append(_read_batch(encoder.eval(), inputs, layers, lead))
    finally:
        config.output_hidden_states = gave_layers
    return [unit_rows(np.concatenate(parts)[in_text_order(batches)]) for parts in zip(*vectors, strict=True)]


def _read_batch(encoder: Any, inputs: dict[str, Any], layers: Sequence[Layer], lead: int) -> list[Vectors]:
    from sentence_transformers.util import batch_to_device

    features = encoder(batch_to_device(inputs, encoder.device))
    states = features["all_layer_embeddings"]
    vectors = [features["sentence_embedding"][:, : encoder.truncate_dim]]
    for layer in layers:
        tokens = states[round(layer.depth * (len(states) - 1))]
        pooled = _pooled_tokens(features["attention_mask"], layer.pooling, lead)
        vectors.append((tokens.float() * pooled[:, :, None]).sum(dim=1))
    return [each.float().cpu().numpy() for each in vectors]


def _pooled_tokens(attention_mask: "Tensor", pooling: Pooling, lead: int) -> "Tensor":
    """Which tokens count. [texts, tokens]"""
    is_real = attention_mask.bool()
    place = attention_mask.cumsum(dim=1) - 1  # some tokenizers pad on the left
    if pooling == "first":
        return is_real & (place == 0)
    if pooling == "start":
        return is_real & (place >= lead) & (place < lead + _START_TOKENS)
    return is_real


def _lead(encoder: Any, prompt: str, own_prompt: str | None) -> int:
    """How many tokens come before a text's own: those in which two texts with the same prompts agree."""
    one, other = (encoder.preprocess([prompt + word], prompt=own_prompt)["input_ids"][0] for word in ("a", "the"))
    return next((place for place, tokens in enumerate(zip(one, other, strict=False)) if tokens[0] != tokens[1]), 0)
