"""What a space says besides its families' parameters: the encoders to screen, and whether to blend."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from graphs.views.requirements import looks_foreign

__all__ = ["Encoder", "Strategy"]


class Encoder(BaseModel):
    """A sentence-transformers model, with the words that it wants before each text and its commit on the hub."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str = Field(min_length=1)
    prompt: str = ""
    revision: str = ""

    def params(self) -> dict[str, str]:
        """As a config's parameters."""
        return {"encoder": self.name, "encoder_prompt": self.prompt, "encoder_revision": self.revision}


class Strategy(BaseModel):
    """With nothing set, a search tunes each family on its own default encoder, and blends nothing.

    Attributes:
        multilingual: Take the place of `encoders` on a corpus that is not English.
        foreign: Whether they have, and the English resources are left out.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    encoders: list[Encoder] = Field(default_factory=list)
    multilingual: list[Encoder] = Field(default_factory=list)
    blend: bool = False
    foreign: bool = False

    def for_texts(self, texts: Sequence[str]) -> Self:
        """With the encoders that suit their language."""
        foreign = bool(self.multilingual) and looks_foreign(texts)
        encoders = self.multilingual if foreign else self.encoders
        return self.model_copy(update={"encoders": encoders, "multilingual": [], "foreign": foreign})
