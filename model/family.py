"""What a family of models is. docs/adding-a-family.md shows how to write one. Importing this needs no torch."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError

from graphs.support import InputError, unknown_name
from graphs.views.options import with_changes
from graphs.views.requirements import without
from model.metrics import Probabilities
from model.settings import NetworkSettings, Settings
from model.task import DivergedError, Fit, Labelled, Rows, Split, Task, Weights

if TYPE_CHECKING:
    from graphs.views.unseen import Unseen

__all__ = ["FIRST_REVISION", "Family", "NetworkFamily", "Predictor", "Published", "Variant", "view_variants"]

S = TypeVar("S", bound=Settings)
N = TypeVar("N", bound=NetworkSettings)

# A paper's test accuracy and macro-F1 in percent, by benchmark.
Published = Mapping[str, tuple[float, float]]
Predictor = Callable[["Unseen"], Probabilities]

_FOLDS = 5
_predicting = threading.Lock()  # `predict` need not be safe from several threads

# The revision of the families of format 1, whose finals have it in the names of their folders.
# Give a family a new one when the same config and seed come to give another result.
FIRST_REVISION = "b8e964d6970c2fd0"


@dataclass(frozen=True)
class Variant:
    """A row of an ablation. `key` names it in flags and JSON; `obstacle` says why it means nothing for a config."""

    key: str
    name: str
    changes: Mapping[str, Any]
    obstacle: str | None = None


class Family(ABC, Generic[S]):
    """A kind of model. A subclass needs `name`, `settings`, `fit` and `predict`.

    Attributes:
        settings: Its parameters, with their defaults and valid ranges.
        space: What a search varies unless it is given another space, in the syntax of a space's file.
        starts: Configs that a search tries after the default one, as values of searched parameters.
        least_trials: How many trials it gets in a search without --trials, whatever they add to the blend.
        symbols: What a reader of its paper might type, and the parameter that is meant.
        published: Its paper's scores, and `published_variants` those of its variants, from `variants_source`.
        revision: A final resumes only under the revision that began it. By default it follows the family's file.
        needs_gpu: Whether it is so slow on a CPU that there a search takes it up only if it is named.
        multi_label: Whether `fit_all` takes labels as truth values [rows, classes], and gives each class a probability.
    """

    name: ClassVar[str]
    settings: type[S]
    space: Mapping[str, Any] = {}
    starts: Sequence[Mapping[str, Any]] = ()
    least_trials = 4
    symbols: Mapping[str, str] = {}
    published: Published = {}
    published_variants: Mapping[str, Published] = {}
    variants_source = "its paper"
    revision = ""
    multi_label = False
    needs_gpu = False

    @abstractmethod
    def fit(self, task: Task, settings: S) -> Weights:
        """Learn from `task.train`. The arrays that it returns are all that a saved classifier keeps of the model."""

    @abstractmethod
    def predict(self, task: Task, settings: S, weights: Weights, rows: Rows) -> Probabilities:
        """Class probabilities. Rows from `task.artifacts.texts` on are texts that `fit` never saw. [rows, classes]"""

    def validate(self, task: Task, settings: S, validation: Labelled, second_fold: NDArray[np.bool_]) -> Fit:
        """One seed of a search or a final. A family that chooses anything by `validation` must cross-fit it here."""
        weights = self.fit(task, settings)
        return Fit(weights, self.predict(task, settings, weights, validation.rows))

    def validate_many(self, task: Task, settings: S, splits: Sequence[Split]) -> Iterator[Fit]:
        """`validate` for each of these seeds in turn. A family may train them together, within `task.memory`."""
        for split in splits:
            own = replace(task, train=split.train, seed=split.seed)
            yield self.validate(own, settings, split.validation, split.second_fold)

    def predictor(self, task: Task, settings: S, weights: Weights) -> Predictor:
        """What a loaded classifier calls, from any thread. Define it to spare each call a pass over the corpus."""
        from graphs.views.unseen import appended

        def answer(unseen: "Unseen") -> Probabilities:
            rows = task.artifacts.texts + np.arange(len(next(iter(unseen.values())).known))
            with _predicting:
                return self.predict(replace(task, artifacts=appended(task.artifacts, unseen)), settings, weights, rows)

        return answer

    def fit_all(self, task: Task, settings: S) -> Fit:
        """For the command `fit`: learn from all of `task.train`, and predict each text without its own label."""
        folds = np.argsort(np.argsort(task.train.labels, kind="stable")) % _FOLDS
        found = np.empty((len(folds), task.classes))
        for fold in np.unique(folds):
            part = replace(task, train=task.train.take(np.flatnonzero(folds != fold)))
            found[folds == fold] = self.predict(
                part, settings, self.fit(part, settings), task.train.rows[folds == fold]
            )
        return Fit(self.fit(task, settings), found)

    def screen(self, texts: int, classes: int) -> Sequence[Mapping[str, Any]]:
        """A family that fits in moments can give values to try with every encoder before any other family starts."""
        return ()

    @property
    def screens(self) -> bool:
        """Whether it defines `screen`."""
        return type(self).screen is not Family.screen

    def variants(self, settings: S) -> Iterator[Variant]:
        """The rows of this config's ablation table."""
        return iter(())

    def configure(self, params: Mapping[str, Any], missing: Collection[str] = ()) -> S:
        """The defaults with `params` applied, and then changed so as to need none of the `missing` resources."""
        checked = {name: self.check(name, value) for name, value in params.items()}
        try:
            settings = self.settings.model_validate(checked)
        except ValidationError as error:
            raise InputError(f"{self.name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error
        changes = without(settings, missing)
        return self.configure(with_changes(checked, changes)) if changes else settings

    def check(self, name: str, value: Any) -> Any:
        """The value in its parameter's type, or an error that names the parameter and its rule."""
        if name in self.symbols:
            raise InputError(f"Unknown {self.name} parameter {name!r}. Did you mean {self.symbols[name]!r}?")
        if name not in self.settings.model_fields:
            raise InputError(unknown_name(f"{self.name} parameter", name, self.settings.model_fields))
        try:
            return _adapter(self.settings, name).validate_python(value)
        except ValidationError as error:
            rule = ", or ".join(found["msg"].replace("Input should", "it should") for found in error.errors())
            raise InputError(f"{self.name}: {name} cannot be {value!r}: {rule}.") from error


class NetworkFamily(Family[N]):
    """A family that is trained by gradients, in the loop of `model.training`."""

    symbols: Mapping[str, str] = {"lr": "learning_rate"}

    @abstractmethod
    def network(self, settings: N) -> type:
        """This config's subclass of `Network`. Import it here, so that checking a space needs no torch."""

    def fit(self, task: Task, settings: N) -> Weights:
        from model import training

        return training.refit(self.network(settings), task, settings)

    def predict(self, task: Task, settings: N, weights: Weights, rows: Rows) -> Probabilities:
        from model import training

        return training.predict(self.network(settings), task, settings, weights, rows)

    def predictor(self, task: Task, settings: N, weights: Weights) -> Predictor:
        from model import training

        return training.predictor(self.network(settings), task, settings, weights) or super().predictor(
            task, settings, weights
        )

    def validate(self, task: Task, settings: N, validation: Labelled, second_fold: NDArray[np.bool_]) -> Fit:
        from model import training

        return training.train(self.network(settings), task, settings, validation, second_fold)

    def validate_many(self, task: Task, settings: N, splits: Sequence[Split]) -> Iterator[Fit]:
        from model import packing

        usual = type(self).validate is NetworkFamily.validate
        if not (task.memory and usual and packing.can_pack(self.network(settings), task, settings)):
            notice = f"Some {self.name} configs cannot be packed, so their seeds train one by one, which is slower."
            for fit in super().validate_many(task, settings, splits):
                yield replace(fit, notice=notice) if task.memory else fit
            return
        for found in packing.train_in_packs(self.network(settings), task, settings, splits):
            if isinstance(found, DivergedError):
                raise found
            yield found


def view_variants(settings: Settings, own: Iterable[Variant]) -> Iterator[Variant]:
    """A row without each graph, then the family's `own` rows, then one without the text view if there is one."""
    for graph, name in (("word", "word"), ("pos", "POS"), ("entity", "entity")):
        yield Variant(f"no-{graph}-graph", f"without the {name} graph", {f"{graph}_graph": False})
    yield from own
    if settings.text_view:
        yield Variant("no-text-view", "without the text view", {"text_view": False})


@cache
def _adapter(settings: type[Settings], name: str) -> TypeAdapter[Any]:
    annotation = settings.model_fields[name].rebuild_annotation()
    return TypeAdapter(annotation, config=ConfigDict(strict=True, allow_inf_nan=False))
