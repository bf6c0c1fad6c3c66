"""config.json: the labels as Hugging Face has them, and under "shorttune" all else that answering needs."""

import json
from dataclasses import asdict, dataclass
from typing import Self

__all__ = ["StudentConfig"]

_SINGLE_LABEL = "single_label_classification"
_MULTI_LABEL = "multi_label_classification"


@dataclass(frozen=True)
class StudentConfig:
    """What a student's outputs mean.

    Attributes:
        classes: In the order of the logits.
        label_counts: From how many labelled texts of each class the teacher learnt.
        none_applies: Whether a text that may have several labels may also have none.
        text_columns: Those of training. A text that comes in named fields is read in this order.
        scripts: Those that it reads besides Latin.
        novelty_references: On how many texts its novelty rests. With 0 it cannot abstain.
        graph_novelty, teacher_novelty: The same quantiles of both. The first are mapped to the second.
    """

    classes: list[str]
    multi_label: bool
    label_counts: list[int]
    none_applies: bool
    text_columns: list[str]
    scripts: list[str]
    novelty_references: int
    graph_novelty: list[float]
    teacher_novelty: list[float]

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote."""
        stored = json.loads(text)
        classes = [stored["id2label"][str(at)] for at in range(len(stored["id2label"]))]
        return cls(classes, stored["problem_type"] == _MULTI_LABEL, **stored["shorttune"])

    def to_json(self) -> str:
        """The file's text."""
        own = asdict(self)
        del own["classes"], own["multi_label"]
        content = {
            "id2label": dict(enumerate(self.classes)),
            "label2id": {label: at for at, label in enumerate(self.classes)},
            "problem_type": _MULTI_LABEL if self.multi_label else _SINGLE_LABEL,
            "shorttune": own,
        }
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
