"""The students that are always tried, and the others that Optuna may suggest."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from optuna import Trial

__all__ = ["StudentConfig", "ladder", "suggest"]

_FEW_LAYERS = 3
_RANDOM_TRIALS = 4


class StudentConfig(BaseModel):
    """`bodies` has a class for each `kind`.

    Attributes:
        encoder: Where its token vectors or its `layers` come from.
        width: Of a student without layers.
        epochs: With 0 its layers stay as they are, and only the head learns.
        vector_weight: How much the loss counts the teacher's vectors, beside its probabilities.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: Literal["ngrams", "words", "layers"]
    encoder: str | None = None
    layers: int | None = None
    width: int | None = None
    epochs: int = 0
    learning_rate: float | None = None
    vector_weight: float = 0

    @property
    def title(self) -> str:
        """What tables call it."""
        encoder = Path(self.encoder or "").name.partition("@")[0]
        if self.kind == "layers":
            return f"{encoder}, {self.layers} {'tuned' if self.epochs else 'frozen'} layer{'s' * (self.layers != 1)}"
        return f"{encoder}, token vectors" if self.kind == "words" else "byte n-grams"


def ladder(encoders: Mapping[str, int]) -> list[StudentConfig]:
    """From the quickest to the slowest. `encoders` has the number of layers of each, the smallest first."""
    students = [StudentConfig(kind="ngrams", width=32, epochs=8, learning_rate=0.02)]
    for name, layers in list(encoders.items())[:1]:
        students.append(
            StudentConfig(kind="words", encoder=name, width=128, epochs=12, learning_rate=0.002, vector_weight=3)
        )
        few = min(_FEW_LAYERS, layers)
        students.append(
            StudentConfig(kind="layers", encoder=name, layers=few, epochs=2, learning_rate=2e-4, vector_weight=3)
        )
    return students + [StudentConfig(kind="layers", encoder=name, layers=layers) for name, layers in encoders.items()]
