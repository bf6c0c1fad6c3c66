"""What a final leaves behind besides its scores: --save and --predictions."""

from collections.abc import Sequence
from pathlib import Path

from graphs.errors import first_line
from graphs.progress import say
from tuner.classifying.destinations import check_classifier_folder, check_table_file
from tuner.classifying.labelling import unlabelled_rows
from tuner.errors import RunError
from tuner.evaluating.plan import EvaluationPlan
from tuner.evaluating.record import Evaluation
from tuner.journal import Journal
from tuner.printing import command_line
from tuner.runtime.compute import Compute
from tuner.workspace import Workspace

__all__ = ["Delivery"]


class Delivery:
    """Made before the final runs, when it checks its paths, and carried out afterwards."""

    def __init__(
        self,
        plan: EvaluationPlan,
        workspace: Workspace,
        *,
        save: Path | None = None,
        predictions: Path | None = None,
        inputs: Sequence[Path] = (),
    ) -> None:
        self._plan, self._workspace, self._save, self._predictions = plan, workspace, save, predictions
        self._unlabelled = None
        if save:
            check_classifier_folder(save, [workspace.workdir / plan.record, *([predictions] if predictions else [])])
        if predictions:
            self._unlabelled = unlabelled_rows(plan.config.dataset, plan.corpus)
            check_table_file(predictions, self._unlabelled.header, [*plan.files(), *inputs])

    def deliver(self, compute: Compute) -> None:
        """Refit on this machine from the final's record, wherever its seeds ran, and write what was asked for."""
        if not (self._save or self._predictions):
            return
        from tuner.classifying.classifier import Classifier
        from tuner.classifying.fitting import fit_classifier
        from tuner.classifying.folder import write_folder

        plan = self._plan.on_this_machine()
        journal = Journal(self._workspace.workdir / plan.record)
        if not (journal.read() and Evaluation(journal).summary()):
            raise RunError(
                f"{journal.folder} holds no finished final to refit from. If the cluster has other code or "
                "resources than this machine, run `ray up` again; or use --local."
            )
        trained = fit_classifier(plan, Evaluation(journal), compute)
        if self._save:
            write_folder(trained, self._save)
            use = command_line("predict", "--classifier", self._save, "--input", "FILE")
            say(f"Saved the classifier in {self._save}. To label new texts:\n  {use}")
            self._log(journal, self._save)
        if self._unlabelled:
            counts = self._unlabelled.write(Classifier(trained), self._predictions)
            say(f"Wrote {counts.total():,} labelled rows to {self._predictions}.")

    def _log(self, journal: Journal, folder: Path) -> None:
        from tuner.classifying.pyfunc import log_classifier
        from tuner.tracking import Tracker

        tracker = Tracker(self._workspace)
        try:
            run_id = tracker.sync(journal.folder, running=False)
            assert run_id is not None
            say(f"In MLflow it is {log_classifier(tracker.client, run_id, folder)}")
        except Exception as error:  # any outage of a server, bucket or disk; the folder is safe
            say(f"The classifier is not in MLflow ({first_line(error)}). Run this command again to log it.")
