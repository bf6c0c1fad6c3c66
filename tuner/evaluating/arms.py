"""What finals and ablations share: some configs ("arms") on the same final seeds, which only the driver scores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from graphs.data.corpus import Corpus
from graphs.support import InputError, RunError, digest, say, stage
from graphs.views.artifacts import NAMES, views_digest
from graphs.views.requirements import hub_commits
from model.registry import Plugin
from model.settings import Settings
from model.task import Split
from tuner.evaluating.scores import scored
from tuner.experiment.config import Config
from tuner.experiment.dataset import lacking_resources
from tuner.experiment.protocol import Protocol, Splitter
from tuner.migrations import earlier_record_key, has_earlier_key, naming_params, with_earlier_defaults
from tuner.runtime.executor import executing
from tuner.runtime.plan import Plan
from tuner.runtime.queue import Job, JobQueue
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Arm, Evaluation, EvaluationHeader, Kind
from tuner.store.record import Predictions, Result
from tuner.store.workspace import Workspace, check_name, name_for

__all__ = ["EvaluationPlan", "advantage", "evaluating", "plan_evaluation"]

_FINAL_SEEDS = 10
_NAMED = "This config also learns from the classes' names, as `fit` does. The other baselines and the papers do not."
_REFITTED = (
    "This config also trains on the validation labels, as `fit` does. The other baselines and the papers do not."
)


@dataclass(frozen=True, kw_only=True)
class EvaluationPlan(Plan[Evaluation]):
    """Arms that are ready to run on the final seeds. The first arm is the config itself."""

    kind: Kind
    config: Config
    arms: Sequence[Arm]
    seeds: int = _FINAL_SEEDS
    workdir: Path = Path("runs")

    @cached_property
    def protocol(self) -> Protocol:
        """The config's, or that of the stored record which this plan goes on with."""
        return self._earlier.header.config.protocol if self._earlier else self.config.protocol

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        """Each arm's seeds. Arms with the same number of labels have the same ones."""
        by_labels = {}
        for labels in {arm.labels_per_class for arm in self.arms}:
            protocol = self.protocol.model_copy(update={"labels_per_class": labels or self.protocol.labels_per_class})
            by_labels[labels] = Splitter(self.corpus, protocol).final_splits(self.seeds)
        return {arm.name: by_labels[arm.labels_per_class] for arm in self.arms}

    @property
    def record(self) -> str:
        """Its folder in the workdir. The same data, arms and revision give the same one, which then resumes."""
        keys = [self.keys(arm) for arm in self.arms]
        described = _describe(self.config, self.arms, self.seeds)
        key = digest(self.corpus.fingerprint, self.protocol.cut, described, keys, self._revisions())[:10]
        name = self._earlier.name if self._earlier else f"{self.config.model}-{key}"
        return f"{self.name}/{self.kind}s/{name}"

    def plugins(self) -> list[Plugin]:
        return list(dict.fromkeys(plugin for arm in self.arms for plugin in arm.to_model().plugins()))

    def configs(self) -> list[Settings]:
        return [config for arm in self.arms for config in arm.to_model().configs]

    def keys(self, arm: Arm) -> list[dict[str, str]]:
        """For each of an arm's members, the key of each view."""
        return [self.builder.keys(config) for config in arm.to_model().configs]

    def fingerprint(self) -> str:
        """That of the config's own views."""
        return views_digest(key for views in self.keys(self.arms[0]) for key in views.values())

    def remarks(self) -> list[str]:
        """What a reader of its scores should know."""
        named = any(NAMES in views for views in self.keys(self.arms[0]))
        return [*[_NAMED] * named, *[_REFITTED] * self.arms[0].refits, *self.corpus.notices]

    def stored_commits(self, folder: Path) -> dict[str, str]:
        evaluation = Evaluation(folder)
        return evaluation.header.commits if evaluation.begun else {}

    def queue(self, folder: Path) -> JobQueue[Evaluation]:
        evaluation = Evaluation(folder)
        if not evaluation.begun:
            header = EvaluationHeader(
                corpus=self.corpus.name,
                artifacts=self.fingerprint(),
                notices=self.remarks(),
                commits=hub_commits(self.configs()),
                kind=self.kind,
                classes=self.corpus.classes,
                config=self.config,
                arms=list(self.arms),
                seeds=self.seeds,
            )
            evaluation.begin(header)
        for name in evaluation.discard_damaged():
            say(f"{name} is damaged, so that seed is run again.")
        return _AllSeeds(self, evaluation)

    def dry_run(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        plan = {"name": self.name, "record": self.record, "seeds": self.seeds}
        return plan | {"arms": [arm.model_dump() for arm in self.arms], "artifacts": self.statistics()}

    def resumed(self, folder: Path) -> Self:
        return replace(self, whole_texts=self._earlier.header.whole_texts) if self._earlier else self

    def on_this_machine(self) -> Self:
        """The plan without the resources that --offline, or the demo, has to do without here."""
        missing = lacking_resources(self.configs(), self.corpus, self.offline)
        if not missing:
            return self
        arms = [arm.model_copy(update={"params": arm.to_model().changed(missing=missing).params}) for arm in self.arms]
        return replace(self, arms=arms, config=self.config.model_copy(update={"params": arms[0].params}))

    def with_stored_defaults(self) -> Self:
        """With the defaults of an earlier format, if the same words began an evaluation in that format."""
        arms = [arm.model_copy(update={"params": with_earlier_defaults(arm.model, arm.params)}) for arm in self.arms]
        earlier = replace(self, arms=arms, config=self.config.model_copy(update={"params": arms[0].params}))
        return earlier if earlier._earlier else self

    def _revisions(self) -> list[tuple[str, str]]:
        return [(member.family.name, member.family.revision) for member in self.arms[0].to_model().members]

    @cached_property
    def _earlier(self) -> Evaluation | None:
        """The same evaluation, if it was stored under the name that an earlier format gave it."""
        for folder in sorted(self.workdir.glob(f"{self.name}/{self.kind}s/{self.config.model}-*")):
            with suppress(InputError):  # another evaluation's damage must not stop this one
                stored = Evaluation(folder)
                header = stored.header
                if not has_earlier_key(header.format):
                    continue
                same = _describe(header.config, header.arms, header.seeds) == _describe(
                    self.config, self.arms, self.seeds
                )
                cut = self.config.protocol.cut
                same_cut = cut == "groups" or header.config.protocol.cut in ("rows", cut)  # no earlier one had groups
                if same and same_cut:
                    keys = [self.keys(arm) for arm in self.arms]
                    key = earlier_record_key(stored.stored_header(), self.corpus.fingerprint, keys, self._revisions())
                    if folder.name.endswith(key):
                        return stored
        return None


def _describe(config: Config, arms: Sequence[Arm], seeds: int) -> list[Any]:
    """What makes an evaluation, but for its data, its cut and where its files are."""
    members = [
        [arm.model_dump(exclude={"params"}), naming_params(arm.to_model().with_files(lambda _: "").params)]
        for arm in arms
    ]
    return [config.protocol.model_dump(exclude={"cut"}), config.origin and config.origin.search_id, members, seeds]


class _AllSeeds(JobQueue[Evaluation]):
    """Each seed of each arm is a job of its own, so that they run side by side, unless they are `packed`."""

    def __init__(self, plan: EvaluationPlan, evaluation: Evaluation) -> None:
        super().__init__(evaluation, [split for arm in plan.arms for split in plan.splits[arm.name]])
        self._corpus = plan.corpus
        self._needed = plan.arms[0].name if plan.kind == "final" else None
        self._given_up: set[str] = set()
        self._jobs = [
            Job(arm.name, arm.model, arm.params, plan.keys(arm), range(place, place + 1), refits=arm.refits)
            for index, arm in enumerate(plan.arms)
            for place in range(index * plan.seeds, (index + 1) * plan.seeds)
        ]

    def unfinished(self) -> list[Job]:
        done = {(name, each["seed"]) for name in {job.name for job in self._jobs} for each in self.record.results(name)}
        jobs: list[Job] = []
        for job in (job for job in self._jobs if (job.name, self.splits[job.splits.start].seed) not in done):
            joins = self.packed and jobs and jobs[-1].key == (job.name, job.splits.start)
            jobs.append(replace(job, splits=range(jobs.pop().splits.start, job.splits.stop)) if joins else job)
        return jobs

    def startable(self) -> list[Job]:
        return [job for job in self.unfinished() if job.name not in self._given_up]

    def report(self, job: Job, result: Result, predictions: Predictions, more: bool = False) -> bool:
        return super().report(job, *scored(result, predictions, self._corpus), more)

    def _failed(self, job: Job, reason: str) -> None:
        """The other arms go on. The next run tries this one again, since memory may have been the cause."""
        failure = f"failed on seed {self.splits[job.splits.start].seed}: {reason}"
        if job.name == self._needed:
            raise RunError(f"{job.name!r} {failure}")
        self._given_up.add(job.name)
        self.record.add_failure(job.name, failure)
        say(f"{job.name!r} {failure}")


def advantage(notice: str) -> str | None:
    """If a final's notice says that it had more than the papers' setting gives, its mark in a table."""
    marks = {_NAMED: "class names", _REFITTED: "validation labels"}
    return next((mark for said, mark in marks.items() if said.partition(",")[0] == notice.partition(",")[0]), None)


def plan_evaluation(config: Config, corpus: Corpus, name: str | None = None, **fields: Any) -> EvaluationPlan:
    """Put a plan with these `fields` together, and refuse what could not run."""
    name = name or (config.origin.search if config.origin else name_for(corpus.name))
    plan = EvaluationPlan(name=check_name(name), dataset=config.dataset, corpus=corpus, config=config, **fields)
    if not 1 <= plan.seeds <= 1000:
        raise InputError(f"--seeds cannot be {plan.seeds}: it should lie between 1 and 1000.")
    _ = plan.files(), plan.splits  # both raise on what they cannot use
    return plan.with_stored_defaults()


def evaluating(plan: EvaluationPlan, workspace: Workspace, compute: Compute) -> AbstractContextManager[Evaluation]:
    """Run the plan's missing seeds, then give the record, which the caller concludes with a summary."""
    return executing(plan, workspace, compute, _progress)


@contextmanager
def _progress(queue: JobQueue[Evaluation]) -> Iterator[Callable[[], None]]:
    shown = len(queue.record.journal.read())

    def tick() -> None:
        nonlocal shown
        lines = len(queue.record.journal.read())
        advance(lines - shown)
        shown = lines

    with stage("Training the final seeds", sum(len(job.splits) for job in queue.unfinished())) as advance:
        yield tick
