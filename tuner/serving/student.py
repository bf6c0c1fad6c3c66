"""A distilled classifier, with no more than onnxruntime, tokenizers and NumPy."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer

from .config import StudentConfig
from .decisions import DecisionRule, Readings, class_shares, least_share, references_needed
from .network import Network
from .texts import clean_text, is_visible, is_written_in

__all__ = ["CONFIG", "MODEL", "TOKENIZER", "RefusalError", "Student"]

MODEL = "model.onnx"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
_MANIFEST = "classifier.json"
_REMEDY = "Copy the folder again, or repeat the command that saved it."


class RefusalError(ValueError):
    """A folder or a question is at fault. The message names the cause and the remedy."""


class Student:
    """Labels texts, also from several threads at once. Make one with `Student.load(folder)`."""

    def __init__(self, model: bytes, tokenizer: bytes, config: bytes) -> None:
        self._files = (model, tokenizer, config)
        self.config = StudentConfig.from_json(config)
        self._network = Network(model, Tokenizer.from_buffer(tokenizer))
        self._rule = DecisionRule(self.config.classes, self.config.multi_label, self.config.none_applies)
        self._shares = class_shares(self.config.label_counts)
        self._scripts = frozenset(self.config.scripts)
        self._novelty_map = np.array([self.config.graph_novelty, self.config.teacher_novelty])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._files

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open what `shorttune distill` wrote. A file that is damaged, or is another student's, is refused."""
        manifest = Path(folder, _MANIFEST)
        try:
            listed = json.loads(manifest.read_bytes())["files"]
            digests = {name: listed[name] for name in (MODEL, TOKENIZER, CONFIG)}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise RefusalError(f"{manifest} is missing or damaged ({error!r}). {_REMEDY}") from error
        return cls(*(_checked_bytes(Path(folder, name), digest) for name, digest in digests.items()))

    def answer(
        self,
        texts: Iterable[str],
        *,
        top: int | None = None,
        abstain: float | None = None,
        min_confidence: float | None = None,
    ) -> dict[str, list[Any]]:
        """The columns that `shorttune predict` adds under the flags of these names."""
        if isinstance(texts, str):
            raise RefusalError("Give a list of texts, not one text: answer([text]).")
        self.check(top=top, abstain=abstain, min_confidence=min_confidence)
        return self._rule.answer(self.read(list(map(clean_text, texts))), top, abstain, min_confidence)

    def check(
        self, *, top: int | None = None, abstain: float | None = None, min_confidence: float | None = None
    ) -> None:
        """Refuse what it cannot answer."""
        classes = len(self.config.classes)
        if top is not None and not 1 <= top <= classes:
            raise RefusalError(f"top should lie between 1 and the {classes} classes.")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise RefusalError("min_confidence should lie between 0 and 1.")
        if abstain is None:
            return
        if not 0 < abstain < 1:
            raise RefusalError("abstain should be a share above 0 and below 1, such as 0.05.")
        references = self.config.novelty_references
        if not references:
            raise RefusalError("This classifier cannot abstain, as it had too few texts. Use min_confidence.")
        if references < references_needed(abstain):
            raise RefusalError(
                f"abstain should be {least_share(references):g} or more, "
                f"as this classifier has only {references:,} texts to compare with."
            )

    def read(self, texts: Sequence[str]) -> Readings:
        """For texts that are clean already."""
        outputs = self._network.run(texts)
        logits = outputs.logits.astype(np.float64)
        if self.config.multi_label:
            probabilities = np.exp(-np.logaddexp(0, -logits))  # a sigmoid that cannot overflow
        else:
            probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        readable = np.array([is_visible(text) and is_written_in(text, self._scripts) for text in texts], bool)
        known = outputs.known & readable
        probabilities[~known] = self._shares
        novelty = np.where(known, np.interp(outputs.novelty, *self._novelty_map), 1.0)
        return Readings(probabilities, novelty, known, readable)


def _checked_bytes(path: Path, digest: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise RefusalError(f"{path} cannot be read: {error.strerror}. {_REMEDY}") from error
    if not hashlib.sha256(content).hexdigest().startswith(digest):
        raise RefusalError(f"{path} is damaged or was edited. {_REMEDY}")
    return content
