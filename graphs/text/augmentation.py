"""One altered copy of each text: the positive pairs of contrastive losses."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from graphs.resources.english import load_wordnet
from graphs.support import stage
from graphs.text.tokens import stop_words, tokenise

__all__ = ["delete_words", "replace_from_context", "replace_with_synonyms"]

_ALTERED_SHARE = 0.4  # as in the authors' code
_SENSES = 3  # WordNet lists senses by frequency; rarer ones change the meaning
_CONTEXT_BATCH = 64
_CONTEXT_CANDIDATES = 10

Texts = Sequence[list[str]]


def replace_with_synonyms(texts: Texts) -> list[list[str]]:
    """Replace words by random WordNet synonyms."""
    vocabulary = {word for text in texts for word in text}
    with stage("Finding synonyms"):
        synonyms = {word: _synonyms(word) for word in vocabulary - stop_words()}
    rng = np.random.default_rng(0)
    altered = []
    for text, chosen in zip(texts, _choose(texts, lambda word: bool(synonyms.get(word))), strict=True):
        picks = {at: synonyms[text[at]][rng.integers(len(synonyms[text[at]]))] for at in chosen}
        altered.append(_replaced(text, picks))
    return altered


def delete_words(texts: Texts) -> list[list[str]]:
    """Delete random words, but never a text's only one."""
    return [
        _replaced(text, dict.fromkeys(chosen, ())) or text
        for text, chosen in zip(texts, _choose(texts, lambda _: True), strict=True)
    ]


def replace_from_context(texts: Texts, model_name: str) -> list[list[str]]:
    """Mask words, and fill in the likeliest other content word of a masked language model."""
    import torch

    from graphs.resources.encoding import reduced_precision
    from graphs.resources.pretrained import load_masked_model

    tokenizer, model = load_masked_model(model_name)
    mask = [tokenizer.mask_token]
    stop = stop_words()
    chosen = _choose(texts, lambda word: word.isalpha() and word not in stop)
    altered = [list(text) for text in texts]
    by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    with stage("Augmenting from context", len(texts)) as advance, torch.no_grad(), reduced_precision():
        for start in range(0, len(texts), _CONTEXT_BATCH):
            rows = by_length[start : start + _CONTEXT_BATCH]
            masked = [" ".join(_replaced(texts[row], dict.fromkeys(chosen[row], mask))) for row in rows]
            batch = tokenizer(masked, padding=True, truncation=True, return_tensors="pt").to(model.device)
            for row, ids, scores in zip(rows, batch["input_ids"], model(**batch).logits, strict=True):
                ranked = scores[ids == tokenizer.mask_token_id].topk(_CONTEXT_CANDIDATES).indices.tolist()
                # A truncated text has fewer masks than chosen words.
                for at, candidates in zip(chosen[row], ranked, strict=False):
                    words = (tokenizer.decode([candidate]).strip().lower() for candidate in candidates)
                    fitting = (word for word in words if word.isalpha() and word not in stop)
                    altered[row][at] = next((word for word in fitting if word != texts[row][at]), texts[row][at])
            advance(len(rows))
    return altered


def _choose(texts: Texts, eligible: Callable[[str], bool]) -> list[list[int]]:
    """For each text, the ascending positions to alter."""
    rng = np.random.default_rng(0)
    chosen = []
    for text in texts:
        positions = [at for at, word in enumerate(text) if eligible(word)]
        rng.shuffle(positions)
        chosen.append(sorted(positions[: max(1, round(_ALTERED_SHARE * len(text)))]))
    return chosen


def _replaced(text: list[str], replacements: Mapping[int, Sequence[str]]) -> list[str]:
    return [token for at, word in enumerate(text) for token in replacements.get(at, [word])]


def _synonyms(word: str) -> list[list[str]]:
    senses = load_wordnet().synsets(word)[:_SENSES]
    names = {name.lower() for sense in senses for name in sense.lemma_names()}
    return [tokenise(name) for name in sorted(names - {word})]
