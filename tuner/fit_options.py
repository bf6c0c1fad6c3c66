"""The arguments of the functions of `tuner.api` that need no search, and the checked values that they stand for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from graphs.data.class_names import ClassNames, name_classes, with_named_classes
from graphs.data.corpus import Corpus
from graphs.data.datasets import DEMO, is_built_in, load_dataset
from graphs.data.reading.corpora import read_labelling
from graphs.data.reading.hints import Hints
from graphs.support import InputError, find_user_file, say, user_file
from graphs.views.requirements import missing_resources
from model.registry import all_families, find_family
from tuner.experiment.config import Dataset
from tuner.experiment.groundwork import Groundwork
from tuner.experiment.members import Member
from tuner.searching.space import load_space, load_strategy

__all__ = ["FitOptions"]

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """Each means what the flag of its name does. `dataset` may be a pandas DataFrame; `params` are as --set."""

    dataset: Any = None
    text_column: str | None = None
    label_column: str | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    unlabelled_values: Sequence[str] = ()
    multi_label: str | None = None
    unlabelled: Sequence[StrPath] = ()
    labels: Sequence[StrPath] = ()
    class_names: ClassNames = None

    space: StrPath = "default"
    encoder: StrPath | None = None
    params: Mapping[str, Any] | None = None
    offline: bool = False

    def files(self) -> list[Path]:
        """The user's files among these."""
        typed = [
            self.dataset,
            self.class_names,
            self.space,
            self.encoder,
            *self._more("unlabelled"),
            *self._more("labels"),
        ]
        return list(filter(None, (find_user_file(Path(each)) for each in typed if isinstance(each, str | os.PathLike))))

    def read(self, *, needs_labels: bool) -> Corpus:
        """Read the data, and say what was read."""
        names = {each.name for each in fields(Hints)} & vars(self).keys()
        hints, source = Hints(**{name: getattr(self, name) for name in names}), self.dataset
        more = [
            [user_file(path, f"file of --{flag}") for path in self._more(flag)] for flag in ("unlabelled", "labels")
        ]
        if isinstance(source, str) and (is_built_in(source) or not (Path(source).suffix or find_user_file(source))):
            return load_dataset(
                source, hints, unlabelled=[str(path) for paths in more for path in paths], offline=self.offline
            )
        if isinstance(source, str | os.PathLike):
            source = user_file(Path(source), "dataset file")
        elif not hasattr(source, "itertuples"):
            raise InputError(f"The dataset should be a path or a pandas DataFrame, not a {type(source).__name__}.")
        needs_labels = needs_labels and not self.labels and self.class_names in (None, True, False)
        corpus = read_labelling(source, replace(hints, needs_labels=needs_labels, may_label=True), *more)
        for sheet in corpus.sheets:
            say(sheet.account)
        return corpus

    def groundwork(self, corpus: Corpus) -> Groundwork:
        """Choose the encoders for these texts, and what is tried with each."""
        corpus = with_named_classes(corpus, self.class_names)
        for notice in corpus.notices:
            say(notice)
        dataset = Dataset(
            source=os.fspath(self.dataset) if isinstance(self.dataset, str | os.PathLike) else "",
            text_column=self.text_column,
            label_column=self.label_column,
            unlabelled=[*self._more("unlabelled"), *self._more("labels")],
            class_names=name_classes(corpus, self.class_names),
        )
        return Groundwork(dataset, corpus, self._candidates(corpus), self.multi_label)

    def _candidates(self, corpus: Corpus) -> list[Member]:
        usable = [
            name for name, each in all_families().items() if each.screens and (each.multi_label or not self.multi_label)
        ]
        fixed = ({"encoder": os.fspath(self.encoder)} if self.encoder else {}) | dict(self.params or {})
        spaces = load_space(space := os.fspath(self.space), usable, fixed)
        strategy = load_strategy(space, spaces).for_texts(corpus.texts)
        if strategy.foreign:
            say(
                f"These texts do not look English, so this uses {strategy.encoders[0].name}. To choose, give --encoder."
            )
        starts = [
            each.starting_from(encoder).starting_from(values)
            for encoder in [encoder.params() for encoder in strategy.encoders] or [{}]
            for each in spaces
            for values in find_family(each.family).screen(len(corpus.texts), max(len(corpus.classes), 1))
        ]
        if self.offline or (corpus.draw and corpus.name == DEMO):
            missing = missing_resources([each.default() for each in starts], download=not self.offline)
            for resource in missing:
                say(f"Left out, as it is not on this machine: {resource}. Using encoder=none.")
            starts = [replace(each, left_out=missing) for each in starts]
        distinct = dict.fromkeys((each.family, each.default()) for each in starts)
        return [Member(find_family(family), settings) for family, settings in distinct]

    def _more(self, name: str) -> list[str]:
        paths = getattr(self, name)
        return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
