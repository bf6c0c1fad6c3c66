"""The arguments of the functions of `tuner.api` that train, and the checked values that they stand for."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from graphs.data.class_names import ClassNames, name_classes
from graphs.data.corpus import Corpus
from graphs.data.datasets import DEMO
from graphs.data.reading.hints import Hints
from graphs.support import InputError, find_user_file, say, user_file, validated
from graphs.support.process import best_device
from graphs.views.options import NONE
from graphs.views.requirements import ENGLISH_RESOURCES
from model.registry import plugins_of
from model.settings import Settings
from tuner.evaluating.ablation_plan import AblationPlan, Sweep, plan_ablation
from tuner.evaluating.arms import EvaluationPlan
from tuner.evaluating.final_scores import plan_final
from tuner.experiment.config import READING, Config, Dataset
from tuner.experiment.members import BLEND, configured, members_of
from tuner.experiment.protocol import Protocol
from tuner.runtime.plan import Plan
from tuner.runtime.remote.discovery import find_cluster, on_head
from tuner.runtime.remote.launch import run_remotely
from tuner.runtime.slots import Compute
from tuner.searching.search_plan import SearchPlan
from tuner.searching.space import SHIPPED, load_space, load_strategy, space_file
from tuner.store.frames import keep_frame
from tuner.store.workspace import Workspace, check_name, name_for

__all__ = ["AblationOptions", "FinalOptions", "Options", "SearchOptions", "StrPath"]

StrPath = str | os.PathLike[str]
_PLACES = {"workdir", "address", "cluster", "local"}
_FIRST_WITH_CUT = 3  # the format

P = TypeVar("P")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each means what the flag of its name does, and None stands for a flag that was not given.

    Attributes:
        dataset: A path or a built-in name; for a search, also a pandas DataFrame.
        class_names: A map of label to name, or its file; False for none.
        params: Fixed parameters, as with --set.
        local: False looks for a cluster as the commands do: in RAY_ADDRESS, on this machine, and in this
            checkout. None uses only an `address` or `cluster` that is given.
    """

    dataset: Any = None
    name: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    unlabelled_values: Sequence[str] = ()
    unlabelled: Sequence[StrPath] = ()
    class_names: ClassNames = None

    encoder: StrPath | None = None
    word_vectors: StrPath | None = None
    entities: StrPath | None = None
    params: Mapping[str, Any] | None = None
    english_resources: bool = True
    offline: bool = False

    seeds: int | None = None
    labels_per_class: int | None = None
    test_size: float | None = None

    address: str | None = None
    cluster: StrPath | None = None
    local: bool | None = None
    cpus_per_trial: float | None = None
    gpus_per_trial: float | None = None
    max_concurrent: int | None = None
    dry_run: bool = False

    workdir: StrPath = "runs"
    tracking_uri: str | None = None
    experiment: str | None = None
    storage: str | None = None

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these options that were given."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @property
    def fixed(self) -> dict[str, Any]:
        """Every parameter that is fixed."""
        resources = self.given("encoder", "word_vectors", "entities")
        return {name: os.fspath(value) for name, value in resources.items()} | dict(self.params or {})

    @property
    def unwanted(self) -> tuple[str, ...]:
        """The resources that no config may use."""
        return () if self.english_resources else ENGLISH_RESOURCES

    def workspace(self) -> Workspace:
        """Where records go."""
        workspace = Workspace(Path(self.workdir).expanduser(), self.tracking_uri, self.storage, self.experiment)
        _ = workspace.mlflow_uri  # refuses a bad one now
        return workspace

    def compute(self) -> Compute:
        """What a call that runs in this process asks of Ray."""
        if self.local and (self.address or self.cluster):
            raise InputError("--local cannot go with --address or --cluster. Choose one place to run.")
        address = self._address() or ("auto" if self.local is False and on_head() else None)
        return validated(Compute, self.given(*Compute.model_fields) | {"address": address})

    def on_cluster(self, function: str, plan: Plan[Any], file: StrPath | None) -> dict[str, Any] | None:
        """Call that function of `tuner.api` on a `ray up` cluster. Returns its answer, or None if it is to run here."""
        if on_head() or not (self.cluster or (self.local is False and not self._address())) or self.address:
            return None
        if (cluster := find_cluster(Path(self.cluster) if self.cluster else None)) is None:
            if self.cluster:
                raise InputError(
                    f"The cluster of {self.cluster} is not up. Run `ray up {self.cluster}`, or use --local."
                )
            return None
        arguments = self.given(*vars(self).keys() - _PLACES)
        if hasattr(self.dataset, "itertuples"):  # a DataFrame travels as the file that it is kept in
            arguments |= {"dataset": plan.dataset.source, "name": plan.name}
        if self.class_names:  # so that its file need not travel
            arguments["class_names"] = plan.dataset.class_names or False
        plugins = [plugin.path for plugin in plugins_of(plan.families())]
        call = {"function": function, "arguments": arguments, "plugins": [path.name for path in plugins]}
        sent = [*plan.files(), *plugins, *([user_file(Path(file), "file")] if file else [])]
        return run_remotely(cluster, call, sent, self.workspace(), plan.record)

    def _data(self, source: StrPath) -> Dataset:
        more = [self.unlabelled] if isinstance(self.unlabelled, str) else [os.fspath(path) for path in self.unlabelled]
        return Dataset(
            source=os.fspath(source), unlabelled=more, **{name: getattr(self._hints(), name) for name in READING}
        )

    def _hints(self) -> Hints:
        return Hints(**self.given(*READING))

    def _load(self, data: Dataset) -> Corpus:
        for sheet in (corpus := data.load(offline=self.offline)).sheets:
            say(sheet.account)
        return corpus

    def settings_files(self, *others: StrPath | None) -> list[Path]:
        """The user's files among these and the class names."""
        typed = [each for each in (*others, self.class_names) if isinstance(each, str | os.PathLike)]
        return list(filter(None, (find_user_file(Path(each)) for each in typed)))

    def _named(self, data: Dataset, corpus: Corpus, configs: Sequence[Settings]) -> Dataset:
        """With the names of its classes, if any of the configs reads them."""
        if any(config.name_view for config in configs):
            return data.model_copy(update={"class_names": name_classes(corpus, self.class_names)})
        if self.class_names:
            raise InputError("None of these models reads class names. Drop --class-names, or use the default models.")
        return data

    def _address(self) -> str | None:
        address = self.address or (os.environ.get("RAY_ADDRESS") if self.local is False else None)
        return None if address == "local" else address


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Those of `prepare` and `search`. `time_budget` is in seconds."""

    models: Sequence[str] = ()
    space: StrPath = "default"
    trials: int | None = None
    time_budget: float | None = None
    prune: bool = True
    metric: str | None = None
    split_seed: int | None = None

    def plan(self) -> SearchPlan:
        """Read the space and the data."""
        families = sorted({model.lower() for model in ([self.models] if isinstance(self.models, str) else self.models)})
        spaces = load_space(space := os.fspath(self.space), families, self.fixed, on_gpu=self._has_gpu_to_spare())
        strategy = load_strategy(space, spaces)
        protocol, file = validated(Protocol, self.given(*Protocol.model_fields.keys() - {"cut"})), space_file(space)
        if self.time_budget is not None and not self.time_budget > 0:
            raise InputError(f"time_budget cannot be {self.time_budget!r}: it should be a positive number of seconds.")
        source, name = self.dataset, self.name
        if not isinstance(source, str | os.PathLike):
            name = check_name(name or "dataframe")
            source = keep_frame(source, self.workspace().workdir / name, self._data(name))
        corpus = self._load(data := self._data(source))
        return SearchPlan(
            name=name_for(corpus.name) if name is None else name,
            dataset=self._named(data, corpus, [each.default() for each in spaces]),
            corpus=corpus,
            offline=self.offline,
            spaces=[replace(each, left_out=self.unwanted) for each in spaces],
            protocol=protocol.for_new_work(corpus),
            settings_files=[str(path) for path in self.settings_files(None if file.parent == SHIPPED else file)],
            asked={"space": file.stem, "models": families, "fixed": self.fixed} if file.parent == SHIPPED else None,
            trials=self.trials,
            seconds=self.time_budget,
            prune=self.prune,
            strategy=strategy.for_texts(corpus.texts),
        )

    def _has_gpu_to_spare(self) -> bool:
        """Whether families that need a GPU join unasked. They load the encoder, which a cluster's workers may lack."""
        may_lack_encoder = self.offline or self.fixed.get("encoder") == NONE or str(self.dataset).lower() == DEMO
        if may_lack_encoder or self.trials or self.gpus_per_trial == 0 or self._address() or self.cluster or on_head():
            return False
        return bool(shutil.which("nvidia-smi")) and best_device() == "cuda"  # the first spares an import of torch


@dataclass(frozen=True, kw_only=True)
class _EvaluationOptions(Options):
    config: StrPath | None = None
    model: str | None = None

    def chosen(self) -> tuple[Config, Corpus]:
        """The stored config, or the default of `model` on `dataset`, with other options applied; and its data."""
        path, source, model = self.config, self.dataset, self.model
        if path:
            config = Config.read(user_file(Path(path), "config file"))
            if model and model.lower() != config.model:
                raise InputError(f"{path} is a config of {config.model}, not of {model}. Drop --model.")
            if not source and (self.unlabelled or self._hints() != Hints()):
                raise InputError("--text-column, --unlabelled and the like go with --dataset. Name the file too.")
        elif source and model:
            if model.lower() == BLEND:
                raise InputError("A blend has no default config. Run `search` and `export`, and give --config FILE.")
            config = Config(dataset=self._data(source), model=model.lower())
        else:
            raise InputError("Give --config FILE, or --dataset D with --model M for a family's default config.")
        params = configured(config.model, config.params, self.fixed, self.unwanted)
        protocol = validated(Protocol, config.protocol.model_dump() | self.given("labels_per_class", "test_size"))
        if config.origin and protocol != config.protocol:
            say("This split differs from the search's, so some test texts may have been used in tuning.")
        dataset = self._data(source) if source else config.dataset
        corpus = self._load(dataset)
        if path and self.class_names is None:
            dataset = dataset.model_copy(update={"class_names": config.dataset.class_names})
        else:
            dataset = self._named(dataset, corpus, [member.settings for member in members_of(config.model, params)])
        return config.model_copy(update={"dataset": dataset, "protocol": protocol, "params": params}), corpus

    def _with_cut(self, plan_for: Callable[[Config, Corpus], P], record: Callable[[P], str]) -> P:
        """The plan under today's cut, unless its config or its record in the workdir stems from an earlier one."""
        config, corpus = self.chosen()
        if config.origin or config.format < _FIRST_WITH_CUT or corpus.draw:
            return plan_for(config, corpus)
        with suppress(InputError):  # what that cut refuses has no record
            if (self.workspace().workdir / record(earlier := plan_for(config, corpus))).exists():
                return earlier
        return plan_for(config.model_copy(update={"protocol": config.protocol.for_new_work(corpus)}), corpus)


@dataclass(frozen=True, kw_only=True)
class FinalOptions(_EvaluationOptions):
    """Those of `final`."""

    skip_default: bool = False
    train_on_validation: bool = False

    def plan(self) -> EvaluationPlan:
        """Read the config and the data."""
        how = self.given("name", "seeds", "offline")
        plan_for = partial(plan_final, with_default=not self.skip_default, refits=self.train_on_validation, **how)
        return self._with_cut(plan_for, lambda plan: plan.record)


@dataclass(frozen=True, kw_only=True)
class AblationOptions(_EvaluationOptions):
    """Those of `ablate`. `sweep` maps one parameter to its values."""

    sweep: Mapping[str, Sequence[Any]] | None = None
    skip: Sequence[str] = ()

    def plan(self) -> AblationPlan:
        """Read the config and the data."""
        if len(swept := self.sweep or {}) > 1:
            raise InputError("--sweep takes one parameter. Run the command once for each.")

        def plan_for(config: Config, corpus: Corpus) -> AblationPlan:
            sweep = next((Sweep.checked(name, values, config) for name, values in swept.items()), None)
            how = self.given("name", "seeds", "offline", "skip")
            return plan_ablation(config, corpus=corpus, sweep=sweep, unwanted=self.unwanted, **how)

        return self._with_cut(plan_for, lambda plan: plan.evaluation.record)
