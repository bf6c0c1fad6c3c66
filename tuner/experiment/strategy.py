"""What a space says besides its families' parameters: the representations to screen, and whether to blend."""

from typing import Self

from pydantic import Field

from graphs.text.language import Language
from graphs.views.encoder import EncoderView
from tuner.experiment.dataset import Stored

__all__ = ["Encoder", "Strategy"]


class Encoder(Stored):
    """A sentence-transformers model, with the words that it wants before each text and its commit on the hub.

    One that is `only_screened` may join the blend, but no family's tuning starts from it.
    """

    name: str = Field(min_length=1)
    prompt: str = ""
    revision: str = ""
    only_screened: bool = False

    @property
    def pinned(self) -> str:
        """As `graphs.resources.pretrained` takes it."""
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def parameters(self) -> dict[str, str]:
        """Those of a config whose text view it is."""
        own = {"encoder": self.name, "encoder_prompt": self.prompt, "encoder_revision": self.revision}
        return own | {"text_vectors": EncoderView.name}


class Strategy(Stored):
    """With nothing set, a search tunes each family on its own default encoder, and blends nothing.

    Attributes:
        multilingual: Take the place of `encoders` on a corpus that is not English, and join them on a mixed one.
        foreign: Whether they have taken their place, and the English resources are left out.
        mixed: Whether they have joined them.
        larger: Encoders that only a search screens, and only where it can afford them.
        probe: Whether inner layers and n-grams are tried on the labelled texts.
        quick: Whether the families take their `quick_values`.
        learn_unlabelled: That parameter of the blend.
        views: The user's own vector views, which are screened after the encoders.
    """

    encoders: list[Encoder] = []
    multilingual: list[Encoder] = []
    larger: list[Encoder] = []
    probe: bool = False
    quick: bool = False
    learn_unlabelled: bool = False
    views: list[str] = []
    blend: bool = False
    foreign: bool = False
    mixed: bool = False

    def for_language(self, language: Language) -> Self:
        """With the encoders that suit a corpus."""
        if not self.multilingual:
            return self
        both = list(dict.fromkeys([*self.encoders, *self.multilingual]))
        encoders = {"english": self.encoders, "mixed": both, "foreign": self.multilingual}[language]
        chosen = {"encoders": encoders, "foreign": language == "foreign", "mixed": language == "mixed"}
        return self.model_copy(update=chosen | {"multilingual": [], "larger": [] if chosen["foreign"] else self.larger})

    def with_larger(self, encoders: list[Encoder]) -> Self:
        """With these as its `larger` ones."""
        return self.model_copy(update={"larger": encoders})

    def representations(self) -> list[dict[str, str]]:
        """Each text view to screen, as parameters. Beside one of the user's, the graphs have the first encoder."""
        encoders = [each.parameters() for each in self.encoders] or [{"text_vectors": EncoderView.name}]
        return encoders + [encoders[0] | {"text_vectors": name} for name in self.views]

    def larger_representations(self) -> list[dict[str, str]]:
        """Likewise, those that `fit` does not have."""
        return [each.parameters() for each in self.larger]

    def only_screened(self) -> list[str]:
        """The names of the encoders that would slow every trial."""
        marked = [each for each in self.encoders if each.only_screened]
        return [each.name for each in (*marked, *self.larger)]

    def notices(self) -> list[str]:
        """What the user should know of its choice."""
        if self.mixed:
            return [
                f"Some of these texts do not look English, so this tries {self.encoders[-1].name}. "
                "To choose otherwise, give --encoder."
            ]
        if not self.foreign:
            return []
        return [
            f"These texts do not look English, so this uses {self.encoders[0].name}, and no POS tagger or WordNet. "
            "To choose otherwise, give --encoder."
        ]
