"""What finals and ablations share: some configs ("arms") on the same final seeds, which only the driver scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from graphs.data.corpus import Corpus
from graphs.support import InputError, RunError, digest, say, stage
from graphs.views.artifacts import NAMES, views_digest
from model.family import Published
from model.intervals import Answers, Estimate, estimate
from model.metrics import METRICS, TEST_METRICS, class_scores
from model.settings import Settings
from model.task import Split
from tuner.experiment.config import FILE_PARAMETERS, Config
from tuner.experiment.members import BLEND, configured
from tuner.experiment.protocol import PAPERS_LABELS_PER_CLASS, Splitter, first_rows
from tuner.runtime.agenda import Agenda, Job
from tuner.runtime.executor import executing
from tuner.runtime.plan import Plan
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Arm, Evaluation, EvaluationHeader, Kind
from tuner.store.record import Predictions, Result
from tuner.store.workspace import Workspace, check_name, name_for

__all__ = [
    "ADVANTAGES",
    "FINAL_SEEDS",
    "EvaluationPlan",
    "estimates",
    "evaluating",
    "plan_evaluation",
    "published",
    "scored",
    "seed_rows",
    "sizes",
]

FINAL_SEEDS = 10
_NAMED = "This config also learns from the classes' names, which the baselines and the papers do not."
_REFITTED = "This config also trains on the validation labels, which the baselines and the papers do not."
ADVANTAGES = {_NAMED: "class names", _REFITTED: "validation labels"}  # a final's notice, and its mark in a table


@dataclass(frozen=True, kw_only=True)
class EvaluationPlan(Plan[Evaluation]):
    """Arms that are ready to run on the final seeds. The first arm is the config itself."""

    kind: Kind
    config: Config
    arms: Sequence[Arm]
    seeds: int = FINAL_SEEDS

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        """Each arm's seeds. Arms with the same number of labels have the same ones."""
        protocol = self.config.protocol
        by_labels = {
            labels: Splitter(
                self.corpus, protocol.model_copy(update={"labels_per_class": labels or protocol.labels_per_class})
            ).final_splits(self.seeds)
            for labels in {arm.labels_per_class for arm in self.arms}
        }
        return {arm.name: by_labels[arm.labels_per_class] for arm in self.arms}

    @property
    def record(self) -> str:
        """Its folder in the workdir. The same data, arms and revision give the same one, which then resumes."""
        arms = [
            (arm.name, arm.labels_per_class, self.builder.keys(each), each.model_dump(exclude=set(FILE_PARAMETERS)))
            + ((member.weight, arm.params["sharpness"]) if arm.model == BLEND else ())
            + (("refits",) if arm.refits else ())
            for arm in self.arms
            for member in arm.members()
            for each in [member.settings]
        ]
        search = self.config.origin and self.config.origin.search_id
        revision = "".join(member.family.revision for member in self.arms[0].members())
        key = digest(self.corpus.fingerprint, self.config.protocol.model_dump(), arms, self.seeds, search, revision)
        return f"{self.name}/{self.kind}s/{self.config.model}-{key[:10]}"

    def families(self) -> list[str]:
        return [member.family.name for arm in self.arms for member in arm.members()]

    def configs(self) -> list[Settings]:
        return [member.settings for arm in self.arms for member in arm.members()]

    def keys(self, arm: Arm) -> list[dict[str, str]]:
        """For each of an arm's members, the key of each view."""
        return [self.builder.keys(member.settings) for member in arm.members()]

    def fingerprint(self) -> str:
        """That of the config's own views."""
        return views_digest(key for views in self.keys(self.arms[0]) for key in views.values())

    def remarks(self) -> list[str]:
        """What a reader of its scores should know."""
        named = any(NAMES in views for views in self.keys(self.arms[0]))
        return [*[_NAMED] * named, *[_REFITTED] * self.arms[0].refits, *self.corpus.notices]

    def agenda(self, folder: Path) -> Agenda[Evaluation]:
        if not (evaluation := Evaluation(folder)).begun:
            evaluation.begin(
                EvaluationHeader(
                    corpus=self.corpus.name,
                    artifacts=self.fingerprint(),
                    notices=self.remarks(),
                    kind=self.kind,
                    classes=self.corpus.classes,
                    config=self.config,
                    arms=list(self.arms),
                    seeds=self.seeds,
                )
            )
        for name in evaluation.discard_damaged():
            say(f"{name} is damaged, so that seed is run again.")
        return _AllSeeds(self, evaluation)

    def rehearse(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        arms = [arm.model_dump() for arm in self.arms]
        return {
            "name": self.name,
            "record": self.record,
            "seeds": self.seeds,
            "arms": arms,
            "artifacts": self.statistics(),
        }

    def on_this_machine(self) -> Self:
        """The plan without the resources that --offline, or the demo, has to do without here."""
        if not (missing := self.missing(self.configs())):
            return self
        arms = [
            arm.model_copy(update={"params": configured(arm.model, arm.params, missing=missing)}) for arm in self.arms
        ]
        return replace(self, arms=arms, config=self.config.model_copy(update={"params": arms[0].params}))


class _AllSeeds(Agenda[Evaluation]):
    """Each seed of each arm is a job of its own, so that they run side by side, unless they are `packed`."""

    def __init__(self, plan: EvaluationPlan, evaluation: Evaluation) -> None:
        super().__init__(evaluation, [split for arm in plan.arms for split in plan.splits[arm.name]])
        self._corpus, self._needed = plan.corpus, plan.arms[0].name if plan.kind == "final" else None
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


def plan_evaluation(
    config: Config, corpus: Corpus | None = None, name: str | None = None, **fields: Any
) -> EvaluationPlan:
    """Put a plan with these `fields` together, and refuse what could not run."""
    if not 1 <= (seeds := fields.get("seeds", FINAL_SEEDS)) <= 1000:
        raise InputError(f"--seeds cannot be {seeds}: it should lie between 1 and 1000.")
    corpus = corpus or config.dataset.load(offline=fields.get("offline", False))
    name = name or (config.origin.search if config.origin else name_for(corpus.name))
    plan = EvaluationPlan(name=check_name(name), dataset=config.dataset, corpus=corpus, config=config, **fields)
    _ = plan.files(), plan.splits  # both raise on what they cannot use
    return plan


def evaluating(plan: EvaluationPlan, workspace: Workspace, compute: Compute) -> AbstractContextManager[Evaluation]:
    """Run the plan's missing seeds, then give the record, which the caller concludes with a summary."""
    return executing(plan, workspace, compute, _progress)


def scored(result: Result, predictions: Predictions, corpus: Corpus) -> tuple[Result, Predictions]:
    """The result with test scores in place of those on validation, and the predictions with the test labels."""
    labels, rest = corpus.labels[predictions.rows], dict(result)
    validation = {metric: rest.pop(metric) for metric in METRICS if metric in rest}
    scores = class_scores(labels, predictions.predicted, len(corpus.classes))
    return rest | scores | {"validation": validation}, replace(predictions, labels=labels)


def estimates(seeds: Sequence[Predictions], corpus: Corpus) -> dict[str, Estimate]:
    """Each test metric of an arm. Those of two arms are paired."""
    texts = first_rows(corpus)
    found = estimate([Answers(texts[s.rows], s.labels, s.predicted) for s in seeds], len(texts), len(corpus.classes))
    return {metric: found[metric] for metric in TEST_METRICS}


def published(corpus: Corpus, config: Config, rows: Mapping[str, Published]) -> dict[str, dict[str, float]]:
    """Each row's scores on this corpus as fractions, if it is a benchmark with the papers' number of labels."""
    if not corpus.draw or config.protocol.labels_per_class not in (None, PAPERS_LABELS_PER_CLASS):
        return {}
    return {
        name: {metric: round(percent / 100, 4) for metric, percent in zip(TEST_METRICS, row[corpus.name], strict=True)}
        for name, row in rows.items()
        if corpus.name in row
    }


def sizes(split: Split) -> dict[str, int]:
    """How many texts a seed trains, validates and is tested on."""
    return {"train": len(split.train), "validation": len(split.validation), "test": len(split.test)}


def seed_rows(results: Sequence[Result]) -> list[Result]:
    """What a summary shows of each seed."""
    return [{key: result[key] for key in ("seed", *TEST_METRICS, "steps", "seconds")} for result in results]


@contextmanager
def _progress(agenda: Agenda[Evaluation]) -> Iterator[Callable[[], None]]:
    shown = len(agenda.record.journal.read())

    def tick() -> None:
        nonlocal shown
        before, shown = shown, len(agenda.record.journal.read())
        advance(shown - before)

    with stage("Training the final seeds", sum(len(job.splits) for job in agenda.unfinished())) as advance:
        yield tick
