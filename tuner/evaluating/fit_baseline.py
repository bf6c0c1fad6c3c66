"""`fit` as a baseline: what seconds would have bought with a final seed's labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphs.views.encoder import EncoderParameters
from model.metrics import decide_like
from model.registry import all_families, plugins_of
from model.task import Labelled, Split
from tuner.evaluating.arms import EvaluationPlan
from tuner.options import Candidates
from tuner.selection.candidates import FirstStage, SearchSpace
from tuner.selection.fitting import METRIC_DEFAULTS, fit_blend
from tuner.selection.probing import probe

__all__ = ["FitBaseline"]


@dataclass(frozen=True)
class FitBaseline:
    """It has what the plan's config has: the classes' names, and the validation labels if that trains on them.

    Attributes:
        encoder: The config's first. Unless that is one of the shipped ones, `fit` takes it in their place.
    """

    plan: EvaluationPlan
    encoder: EncoderParameters
    name = "fit"

    def predictor(self, finals: Sequence[Split]) -> Callable[[Split], Any]:
        """What gives the classes of the test texts, for any of these seeds."""
        corpus, builder, metric = self.plan.corpus, self.plan.builder, self.plan.protocol.metric
        candidates = self._candidates()
        probed = {
            final.seed: probe(candidates.probes, candidates.members, corpus, builder.corpus, self._train(final), metric)
            for final in finals
        }
        # Seeds differ in the layers that they keep, and one pass through the corpus gives them all.
        builder.build_all([member.settings for each in probed.values() for member in each.kept])

        def predict(final: Split) -> Any:
            trained, _, _ = fit_blend(candidates, probed[final.seed], corpus, builder, self._train(final), metric)
            return decide_like(trained.predict(final.test), final.train.labels)

        return predict

    def _train(self, final: Split) -> Labelled:
        return final.pool if self.plan.arms[0].refits else final.train

    def _candidates(self) -> FirstStage:
        corpus = self.plan.corpus
        screening = [name for name, family in all_families().items() if family.screens and not plugins_of([name])]
        given = Candidates(dataset=corpus.name, models=screening)
        space = SearchSpace.load(given, first_stage=True)
        shipped = SearchSpace.load(replace(given, space="large"), first_stage=True).strategy
        if self.encoder.encoder not in [each.name for each in (*shipped.encoders, *shipped.multilingual)]:
            own = self.encoder.model_dump(include={"encoder", "encoder_prompt", "encoder_revision"})
            space = SearchSpace.load(replace(given, params=own), first_stage=True)
        space = space.for_texts(corpus.texts).starting_from(METRIC_DEFAULTS.get(self.plan.protocol.metric, {}))
        return space.on_this_machine(corpus, self.plan.offline).first_stage(corpus)
