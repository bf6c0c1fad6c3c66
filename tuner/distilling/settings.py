"""What describes a student, and the ladder of those that are always tried."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

__all__ = ["StudentSettings", "ladder"]

_FEW_LAYERS = 4


class StudentSettings(BaseModel):
    """`bodies` has a class for each `kind`.

    Attributes:
        encoder: The short name of the teacher's encoder from which its token vectors or its `layers` come.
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
    learning_rate: float = 0
    vector_weight: float = 0

    @property
    def title(self) -> str:
        """What tables call it."""
        if self.kind == "layers":
            plural = "s" * (self.layers != 1)
            return f"{self.encoder}, {self.layers} {'tuned' if self.epochs else 'frozen'} layer{plural}"
        return f"{self.encoder}, token vectors" if self.kind == "words" else "byte n-grams"


def ladder(depths: Mapping[str, int]) -> list[StudentSettings]:
    """From the quickest to the slowest. `depths` has the number of layers of each encoder, the smallest first."""
    students = [StudentSettings(kind="ngrams", width=32, epochs=8, learning_rate=0.02)]
    for name, depth in list(depths.items())[:1]:
        few = min(_FEW_LAYERS, depth)
        students += [
            StudentSettings(kind="words", encoder=name, width=128, epochs=12, learning_rate=2e-3, vector_weight=3),
            StudentSettings(kind="layers", encoder=name, layers=few, epochs=3, learning_rate=4e-4, vector_weight=10),
        ]
    return students + [StudentSettings(kind="layers", encoder=name, layers=depth) for name, depth in depths.items()]
