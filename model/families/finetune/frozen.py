"""Freeze an encoder's lower layers, and compute them once for each text. That is what makes tuning cheap on a CPU."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from graphs.resources.layers import layer_stack, transformer_of

__all__ = ["freeze", "remember"]

# Their layers hand on nothing but the tokens' states. In other kinds the frozen layers are computed at every step.
_PLAIN = ("bert", "roberta", "xlm-roberta", "distilbert", "mpnet")
_MOST_NUMBERS = 50_000_000


class _Memory(dict[tuple[int, ...], Tensor]):
    """Each text's states [tokens, d] by its tokens, and how many `numbers` those are."""

    numbers = 0
    gives_tuples = False


class _Remembered(nn.Module):
    """Stands in for the frozen layers."""

    def __init__(self, layers: nn.ModuleList, memory: _Memory) -> None:
        super().__init__()
        self.layers = layers
        self._memory = memory
        self._texts: list[tuple[int, ...]] = []
        self._is_real = torch.empty(0)

    def note_batch(self, _: nn.Module, arguments: tuple[dict[str, Tensor]]) -> None:
        """Layers are not told the tokens, so this listens to the encoder's first module."""
        (inputs,) = arguments
        self._is_real = inputs["attention_mask"].bool()
        self._texts = [tuple(ids[real].tolist()) for ids, real in zip(inputs["input_ids"], self._is_real, strict=True)]

    def forward(self, states: Tensor, *arguments: Any, **options: Any) -> Any:
        memory = self._memory
        if all(text in memory for text in self._texts):
            states = torch.zeros_like(states)
            states[self._is_real] = torch.cat([memory[text] for text in self._texts])
        else:
            for layer in self.layers:
                output = layer(states, *arguments, **options)
                memory.gives_tuples = isinstance(output, tuple)
                states = output[0] if memory.gives_tuples else output
            for text, own, real in zip(self._texts, states, self._is_real, strict=True):
                if text not in memory and memory.numbers < _MOST_NUMBERS:
                    memory[text] = own[real]
                    memory.numbers += memory[text].numel()
        return (states,) if memory.gives_tuples else states


def freeze(encoder: Any, tuned_layers: int) -> None:
    """Of its transformer, leave only so many layers at the top to learn, and to have dropout. 0 leaves all."""
    stack = layer_stack(transformer_of(encoder))
    if not (stack and 0 < tuned_layers < len(stack[1])):
        return
    transformer = transformer_of(encoder)
    top = stack[1][-tuned_layers:]
    transformer.requires_grad_(False)
    top.requires_grad_(True)
    for module in set(transformer.modules()) - set(top.modules()):
        if isinstance(module, nn.Dropout):
            module.p = 0.0


def remember(encoder: Any, name: str, tuned_layers: int, fill: Callable[[], object] | None) -> None:
    """After `freeze`: share what the frozen layers give with this process's other copies of the encoder `name`.

    `fill` encodes the texts that are to be remembered from the start. Meanwhile the encoder has no tuned layers.
    """
    stack = layer_stack(transformer_of(encoder))
    transformer = transformer_of(encoder)
    if not (stack and 0 < tuned_layers < len(stack[1]) and transformer.config.model_type in _PLAIN):
        return
    path, layers = stack
    remembered = _Remembered(layers[:-tuned_layers], _memory(name, tuned_layers, encoder.device))
    new_layers = nn.ModuleList([remembered])
    transformer.set_submodule(path, new_layers)
    encoder[0].register_forward_pre_hook(remembered.note_batch)
    if fill:
        fill()
    new_layers.extend(layers[-tuned_layers:])


@lru_cache(maxsize=1)
def _memory(*_: object) -> _Memory:
    return _Memory()
