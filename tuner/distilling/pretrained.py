"""What a student takes from a sentence encoder: its transformer, and a tokenizer that prepares texts by itself."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import emoji
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from graphs.resources.layers import count_layers, transformer_of
from graphs.resources.preparing import spell_out
from graphs.resources.pretrained import load_encoder

__all__ = ["Pretrained", "byte_tokenizer", "depths", "load_pretrained"]

_MOST_TOKENS = 256
_MOST_BYTES = 2048
_EMOJI_MARKS = "[\N{VARIATION SELECTOR-16}\U0001f3fb-\U0001f3ff]"  # "draw it in colour", and the skin tones


@dataclass(frozen=True)
class Pretrained:
    """It travels to workers through the object store, so they need no download. Students change only copies of it."""

    transformer: Any
    tokenizer: Tokenizer

    @property
    def nbytes(self) -> int:
        """Those of its weights."""
        return sum(weight.nbytes for weight in self.transformer.parameters())


def depths(names: Mapping[str, str]) -> dict[str, int]:
    """The number of layers of each of `encoders_of`, the quickest first.

    One without a transformer, or with a tokenizer that runs only in Python, gives no student.
    """
    encoders = {short: load_encoder(name) for short, name in names.items()}
    usable = {
        short: transformer_of(encoder).config
        for short, encoder in encoders.items()
        if count_layers(encoder) and hasattr(encoder.tokenizer, "backend_tokenizer")
    }
    by_cost = sorted(usable, key=lambda short: usable[short].num_hidden_layers * usable[short].hidden_size ** 2)
    return {short: usable[short].num_hidden_layers for short in by_cost}


def load_pretrained(name: str) -> Pretrained:
    """For an encoder that `depths` lists."""
    encoder = load_encoder(name)
    transformer = copy.deepcopy(transformer_of(encoder)).cpu()
    tokenizer = Tokenizer.from_str(encoder.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    own = [tokenizer.normalizer] if tokenizer.normalizer else []
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Replace(Regex(_EMOJI_MARKS), ""), *own]
    )
    _add_emoji(transformer, tokenizer, encoder.tokenizer.unk_token_id)
    tokenizer.enable_truncation(min(encoder.max_seq_length, _MOST_TOKENS))
    return Pretrained(transformer, tokenizer)


def byte_tokenizer() -> Tokenizer:
    """A token for each byte. It reads any script, and has no vocabulary that could give the corpus's words away."""
    vocabulary = {token: at for at, token in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = Tokenizer(models.BPE(vocabulary, []))
    spaces = normalizers.Replace(Regex(r"\s+"), " ")
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase(), spaces])
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
    tokenizer.enable_truncation(_MOST_BYTES)
    return tokenizer


def _add_emoji(transformer: Any, tokenizer: Tokenizer, unknown: int | None) -> None:
    """The teacher reads an emoji by its name. Here each unknown one gets a token, with the mean vector of that name."""

    def tokens(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    single = (each for each in emoji.EMOJI_DATA if len(each) == 1)
    names = {each: tokens(spell_out(each)) for each in single if tokens(each)[-1:] == [unknown]}
    names = {each: name for each, name in names.items() if name}
    if not names:
        return
    table = transformer.get_input_embeddings()
    vectors = torch.stack([table.weight.data[name].mean(dim=0) for name in names.values()])
    tokenizer.add_tokens(list(names))
    table = transformer.resize_token_embeddings(max(tokenizer.get_vocab_size(), len(table.weight)), mean_resizing=False)
    table.weight.data[list(map(tokenizer.token_to_id, names))] = vectors
