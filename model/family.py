"""What a family of models is. docs/contributing.md shows how to write one. Importing this needs no torch."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError

from graphs.support import InputError, say, unknown_name
from graphs.views.artifacts import Unseen
from graphs.views.choice import SWITCHES, VIEWS, TextVectors, taking, vector_views
from graphs.views.encoder import with_changes
from graphs.views.requirements import without
from graphs.views.view import Parameters
from model.metrics import Probabilities
from model.settings import NetworkSettings, Settings
from model.task import DivergedError, Fit, Labelled, Rows, Split, Task, Weights, deal_folds

__all__ = ["Family", "NetworkFamily", "Predictor", "Published", "Variant", "view_variants"]


# A paper's test accuracy and macro-F1 in percent, by benchmark.
Published = Mapping[str, tuple[float, float]]
Predictor = Callable[[Unseen], Probabilities]

_predicting = threading.Lock()  # `predict` need not be safe from several threads


@dataclass(frozen=True)
class Variant:
    """A row of an ablation. `key` names it in flags and JSON; `obstacle` says why it means nothing for a config."""

    key: str
    name: str
    changes: Mapping[str, Any]
    obstacle: str | None = None


class Family[S: Settings](ABC):
    """A kind of model. A subclass needs `name`, `settings`, `fit` and `predict`.

    Attributes:
        settings: Its own parameters, with their defaults and valid ranges.
        views: The names of the views that it always takes. Switches in `settings` turn its `optional_views` on and
            off. If it names neither, all of ours are optional.
        space: What a search varies unless it is given another space, in the syntax of a space's file.
        starts: Configs that a search tries after the default one, as values of searched parameters.
        quick_values: Values that save much time for little accuracy. A space with `quick: true` searches with them.
        for_many_classes: Values that a search gives to its default config and its `starts` beyond 30 classes.
        least_trials: How many trials it gets in a search without --trials, whatever they add to the blend.
        symbols: What a reader of its paper might type, and the parameter that is meant.
        published: Its paper's scores, and `published_variants` those of its variants, from `variants_source`.
        revision: A final resumes only under the revision that began it. By default it follows the family's file.
            Give one of ours a new one when the same config and seed come to give another result.
        needs_gpu: Whether it is so slow on a CPU that there a search takes it up only if it is named.
        loads_encoder: Whether its trials need the encoder itself. It joins a search unasked only where they have it.
        takes_weights: Whether it heeds `task.train.weights`.
        multi_label: Whether it also takes labels as truth values [rows, classes], and gives each class a probability.
    """

    name: ClassVar[str]
    settings: type[S]
    views: Sequence[str] = ()
    optional_views: Sequence[str] = ()
    space: Mapping[str, Any] = {}
    starts: Sequence[Mapping[str, Any]] = ()
    quick_values: Mapping[str, Any] = {}
    for_many_classes: Mapping[str, Any] = {}
    least_trials = 4
    symbols: Mapping[str, str] = {}
    published: Published = {}
    published_variants: Mapping[str, Published] = {}
    variants_source = "its paper"
    revision = ""
    multi_label = False
    takes_weights = False
    needs_gpu = False
    loads_encoder = False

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

        def answer(unseen: Unseen) -> Probabilities:
            rows = task.artifacts.texts + np.arange(len(next(iter(unseen.values())).texts))
            with _predicting:
                return self.predict(replace(task, artifacts=task.artifacts.with_rows(unseen)), settings, weights, rows)

        return answer

    def fit_all(self, task: Task, settings: S) -> Fit:
        """For the command `fit`: learn from all of `task.train`, and predict each text without its own label."""
        train = task.train
        folds = deal_folds(train.labels.argmax(axis=1) if train.multi_label else train.labels)
        held_out = np.empty((len(train), task.classes))
        steps = []
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            part = replace(task, train=train.take(np.flatnonzero(folds != fold)))
            fit = self.validate(part, settings, train.take(held), np.arange(len(held)) % 2 == 1)
            held_out[held] = fit.cross_fitted
            steps.append(fit.steps)
        task = replace(task, steps=round(np.median(steps)))
        return Fit(self.fit(task, settings), held_out, task.steps)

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

    def settings_class(self, text_vectors: str | None = None) -> type[S]:
        """Its `settings` with the parameters of its views, where that kind of view is the text view."""
        optional = self.optional_views if self.views or self.optional_views else list(SWITCHES)
        usual = (TextVectors.model_fields | self.settings.model_fields)["text_vectors"].default
        return taking(self.settings, self.views, optional, text_vectors or usual)

    @property
    def parameters(self) -> dict[str, type[Parameters]]:
        """Each parameter that a config can have, whichever its text view, with a class that declares it."""
        kinds = [*map(self.settings_class, vector_views()), self.settings_class()]
        return {name: kind for kind in kinds for name in kind.model_fields}

    def ignores(self, name: str) -> bool:
        """Whether this is a parameter only of views that it does not take."""
        return name not in self.parameters and name in _view_parameters()

    def default(self, name: str) -> Any:
        """A parameter's default."""
        return (_view_parameters() | self.parameters)[name].model_fields[name].default

    def configure(self, params: Mapping[str, Any], missing: Collection[str] = ()) -> S:
        """The defaults with `params` applied, and then changed so as to need none of the `missing` resources."""
        known = self.parameters
        checked = {name: self._check(name, value, known) for name, value in params.items()}
        kind = self.settings_class(checked.get("text_vectors"))
        try:
            settings = kind.model_validate({name: checked[name] for name in checked.keys() & kind.model_fields})
        except ValidationError as error:
            raise InputError(f"{self.name}: {_rule(error)}.") from error
        if all(view.training_only for view in settings.views().values()):
            raise InputError(f"{self.name}: one of word_graph, pos_graph, entity_graph and text_view must be true.")
        changes = without(settings, missing)
        return self.configure(with_changes(checked, changes)) if changes else settings

    def check(self, name: str, value: Any) -> Any:
        """The value in its parameter's type, or an error that names the parameter and its rule."""
        return self._check(name, value, self.parameters)

    @staticmethod
    def share_out(families: Sequence["Family[Any]"], values: Mapping[str, Any]) -> list[dict[str, Any]]:
        """For each family, those of the values that it can take. One that none can take is an error."""
        shares: list[dict[str, Any]] = [{} for _ in families]
        for name, value in values.items():
            takers = [place for place, family in enumerate(families) if not family.ignores(name)]
            refusals = []
            for place in takers:
                try:
                    shares[place][name] = families[place].check(name, value)
                except InputError as error:
                    refusals.append(error)
            if not takers:
                say(f"{name} has no effect, as none of these models takes a view that has it.")
            elif len(refusals) == len(takers):
                raise refusals[0]
        return shares

    def _check(self, name: str, value: Any, known: Mapping[str, type[Parameters]]) -> Any:
        if name in self.symbols:
            raise InputError(f"Unknown {self.name} parameter {name!r}. Did you mean {self.symbols[name]!r}?")
        owner = known.get(name) or _view_parameters().get(name)
        if owner is None:
            valid = [name for name, kind in known.items() if not kind.model_fields[name].exclude]
            raise InputError(unknown_name(f"{self.name} parameter", name, valid))
        try:
            return _adapter(owner, name).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{self.name}: {name} cannot be {value!r}: {_rule(error)}.") from error


class NetworkFamily[N: NetworkSettings](Family[N]):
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

        quick = training.predictor(self.network(settings), task, settings, weights)
        return quick or super().predictor(task, settings, weights)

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
        for outcome in packing.train_in_packs(self.network(settings), task, settings, splits):
            if isinstance(outcome, DivergedError):
                raise outcome
            yield outcome


def view_variants(settings: Settings, own: Iterable[Variant]) -> Iterator[Variant]:
    """A row without each graph, then the family's `own` rows, then one without the text view if there is one."""
    for graph, name in (("word", "word"), ("pos", "POS"), ("entity", "entity")):
        yield Variant(f"no-{graph}-graph", f"without the {name} graph", {f"{graph}_graph": False})
    yield from own
    if settings.text_view:
        yield Variant("no-text-view", "without the text view", {"text_view": False})


def _view_parameters() -> dict[str, type[Parameters]]:
    return {name: kind.parameters for kind in VIEWS.values() for name in kind.parameters.model_fields}


def _rule(error: ValidationError) -> str:
    rules = (each["msg"].removeprefix("Value error, ").replace("Input should", "it should") for each in error.errors())
    return ", or ".join(rules)


@cache
def _adapter(settings: type[Parameters], name: str) -> TypeAdapter[Any]:
    annotation = settings.model_fields[name].rebuild_annotation()
    return TypeAdapter(annotation, config=ConfigDict(strict=True, allow_inf_nan=False))
