"""Check everything about a final or an ablation that can be checked before any slow work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from graphs.build import ArtifactBuilder
from graphs.corpus import Corpus
from graphs.errors import InputError
from graphs.storage import digest
from model.settings import Settings, make_settings
from tuner.config import FILE_PARAMETERS, Config
from tuner.evaluating.record import Arm, Kind
from tuner.preparing import build_all, corpus_statistics, leave_out, resource_files, what_to_leave_out
from tuner.protocol import FinalSplit, Splitter
from tuner.provenance import training_code
from tuner.workspace import check_name, name_for

__all__ = ["FINAL_SEEDS", "EvaluationPlan", "plan_evaluation"]

FINAL_SEEDS = 10


@dataclass(frozen=True)
class EvaluationPlan:
    """Arms that are ready to run on the final seeds. The first arm is the config itself."""

    kind: Kind
    name: str
    config: Config
    corpus: Corpus
    arms: Sequence[Arm]
    seeds: int
    offline: bool

    @cached_property
    def builder(self) -> ArtifactBuilder:
        """Builds and keeps the corpus's views."""
        return ArtifactBuilder(self.corpus.texts)

    @cached_property
    def splits(self) -> dict[str, list[FinalSplit]]:
        """Each arm's seeds. Arms with the same number of labels have the same ones."""
        protocol = self.config.protocol
        by_labels = {
            labels: Splitter(
                self.corpus,
                protocol.model_copy(update={"labels_per_class": labels or protocol.labels_per_class}),
            ).final_splits(self.seeds)
            for labels in {arm.labels_per_class for arm in self.arms}
        }
        return {arm.name: by_labels[arm.labels_per_class] for arm in self.arms}

    @property
    def record(self) -> str:
        """Its folder in the workdir. The same data, arms and code give the same one, which then resumes."""
        arms = [
            (
                arm.name,
                arm.labels_per_class,
                self.builder.keys(settings),
                settings.model_dump(exclude=set(FILE_PARAMETERS)),
            )
            for arm, settings in zip(self.arms, self.configs(), strict=True)
        ]
        search = self.config.origin.search_id if self.config.origin else None
        key = digest(
            self.corpus.fingerprint,
            self.config.protocol.model_dump(),
            arms,
            self.seeds,
            search,
            training_code(),
        )
        return f"{self.name}/{self.kind}s/{self.config.model}-{key[:10]}"

    def configs(self) -> list[Settings]:
        """Each arm's settings."""
        return [make_settings(arm.model, arm.params) for arm in self.arms]

    def files(self) -> list[Path]:
        """The user's data and resource files."""
        return [*self.config.dataset.files(), *resource_files(self.configs())]

    def rehearse(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        artifacts = corpus_statistics(self.corpus, build_all(self.corpus, self.builder, self.configs()))
        arms = [arm.model_dump() for arm in self.arms]
        return {
            "name": self.name,
            "record": self.record,
            "seeds": self.seeds,
            "arms": arms,
            "artifacts": artifacts,
        }

    def on_this_machine(self) -> "EvaluationPlan":
        """The plan without the resources that --offline, or the demo, has to do without here."""
        missing = what_to_leave_out(self.corpus, self.configs(), offline=self.offline)
        if not missing:
            return self
        arms = [
            arm.model_copy(update={"params": leave_out(settings, missing).model_dump()})
            for arm, settings in zip(self.arms, self.configs(), strict=True)
        ]
        return replace(self, arms=arms, config=self.config.model_copy(update={"params": arms[0].params}))


def plan_evaluation(
    kind: Kind,
    config: Config,
    arms: Sequence[Arm],
    *,
    corpus: Corpus | None = None,
    name: str | None = None,
    seeds: int = FINAL_SEEDS,
    offline: bool = False,
) -> EvaluationPlan:
    """Put an evaluation together, and refuse what could not run."""
    if not 1 <= seeds <= 1000:
        raise InputError(f"--seeds cannot be {seeds}: it should lie between 1 and 1000.")
    corpus = corpus or config.dataset.load(offline=offline)
    name = name or (config.origin.search if config.origin else name_for(corpus.name))
    plan = EvaluationPlan(kind, check_name(name), config, corpus, arms, seeds, offline)
    # Both raise on what they cannot use.
    plan.files()
    _ = plan.splits
    return plan
