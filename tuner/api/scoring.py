"""The commands that score a config on test texts."""

from pathlib import Path
from typing import Any

import numpy as np

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.writing import check_table_format, with_added
from graphs.resources.pretrained import keeping_commits
from graphs.support import InputError, RunError, say, user_file, validated
from graphs.support.access import access_scope
from graphs.support.outputs import write_output
from graphs.support.process import allowing_gpu
from graphs.views.requirements import ENGLISH_RESOURCES
from model.members import BLEND
from tuner.api.inputs import dataset_of, existing_files, read, save, with_class_names
from tuner.api.placement import compute_of, on_cluster, workspace_of
from tuner.classifying.answering import column_names
from tuner.classifying.manifest import check_classifier_folder
from tuner.classifying.predicting import write_labelled
from tuner.evaluating.ablation_plan import Sweep, plan_ablation
from tuner.evaluating.ablation_scores import execute_ablation
from tuner.evaluating.arms import EvaluationPlan
from tuner.evaluating.final_scores import execute_final, plan_final
from tuner.evaluating.refitting import refit_classifier
from tuner.experiment.config import Config
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.options import Ablate, Answers, Final, Scoring, Splits, StrPath, file_or_stream
from tuner.reporting.ablation_table import output_format, render
from tuner.reporting.sweep_plot import plot_sweep
from tuner.store.evaluations import Evaluation
from tuner.store.outputs import guard_outputs
from tuner.store.workspace import Workspace


@access_scope()
def final(config: StrPath | None = None, **options: Any) -> dict[str, Any]:
    """Score a config on test texts. `save` and `predictions` refit it on this machine, wherever its seeds ran.

    The answer has the `sizes` of the splits, the scores of all `seeds`, and `accuracy` and `macro_f1`, each with
    `mean`, `std` and `ci95`. Those of the `default` config and of the `baselines` come with the `difference`, and
    `published` has the papers' scores. `saved.estimate` is the test score of a refit on the first seed's labels.
    """
    given = Final(config=config, **options)
    folder = given.folder
    table = file_or_stream(given.predictions)
    if given.predictions and not table:
        raise InputError("--predictions needs a file, since the scores go to stdout.")
    workspace = workspace_of(given)
    compute = compute_of(given)
    plan = plan_final(**_chosen(given), with_default=not given.skip_default, refits=given.train_on_validation)
    inputs = [*plan.files(), *existing_files(given.config, given.class_names)]
    if folder:
        check_classifier_folder(folder, [workspace.workdir / plan.record, *filter(None, [table]), *inputs])
    if table:
        columns, _ = _unlabelled_rows(plan.corpus)
        guard_outputs([table], inputs, workspace.workdir)
        check_table_format(table, with_added(columns, column_names(Answers())))
    with allowing_gpu(compute.gpus_per_trial != 0):
        if given.dry_run:
            return plan.on_this_machine().dry_run()
        summary = on_cluster(given, plan, existing_files(given.config)) or execute_final(plan, workspace, compute)
        if folder or table:
            saved = _deliver(plan.on_this_machine(), workspace, folder, table, given.bundle_encoders)
            summary = summary | {"saved": saved}
    return summary


@access_scope()
def ablate(config: StrPath | None = None, **options: Any) -> dict[str, Any]:
    """Score a config's variants, or the values of a sweep, on the same final seeds.

    The answer's `variants` start with the config itself. Each has its `key`, `changes`, `accuracy` and `macro_f1`, and
    for each metric a `difference` with `mean`, `ci95`, `verdict`, `p` and `p_holm`. Where two rows test on different
    texts, as in a sweep of `labels_per_class`, their difference uses only those that both test on.
    """
    given = Ablate(config=config, **options)
    table = file_or_stream(given.output)
    figure = file_or_stream(given.plot)
    if figure and not given.sweep:
        raise InputError("--plot draws a sweep. Add --sweep NAME=V1,V2.")
    if len(given.sweep or {}) > 1:
        raise InputError("--sweep takes one parameter. Run the command once for each.")
    form = output_format(table, given.format, figure)
    workspace = workspace_of(given)
    compute = compute_of(given)
    chosen = _chosen(given)
    sweep = next((Sweep.checked(name, values, chosen["config"]) for name, values in (given.sweep or {}).items()), None)
    unwanted = () if given.english_resources else ENGLISH_RESOURCES
    plan = plan_ablation(**chosen, sweep=sweep, skip=given.skip, unwanted=unwanted)
    inputs = [*plan.evaluation.files(), *existing_files(given.config, given.class_names)]
    guard_outputs([table, figure], inputs, workspace.workdir)
    if given.dry_run:
        with allowing_gpu(compute.gpus_per_trial != 0):
            return plan.on_this_machine().dry_run()
    summary = on_cluster(given, plan.evaluation, existing_files(given.config))
    summary = summary or execute_ablation(plan, workspace, compute)
    if table:
        write_output(table, render(summary, form))
        say(f"Wrote the table to {table}.")
    if sweep:
        figure = figure or workspace.workdir / summary["record"] / "sweep.png"
        plot_sweep(summary, figure, set_aside=not given.plot)
        say(f"Wrote the plot to {figure}.")
    return summary


def _chosen(given: Scoring) -> dict[str, Any]:
    """What every evaluation's plan needs. Its config is the given one with the other options applied."""
    config = _given_config(given)
    model = config.to_model().changed(given.fixed, () if given.english_resources else ENGLISH_RESOURCES)
    protocol = validated(
        Protocol, config.protocol.model_dump() | given.given(Splits) | {"seeds": config.protocol.seeds}
    )
    if config.origin and protocol != config.protocol:
        say("This split differs from the search's, so some test texts may have been used in tuning.")
    dataset = dataset_of(given, given.dataset) if given.dataset else config.dataset
    corpus = read(dataset, given)
    for member in model.members:
        if corpus.label_sets and not member.family.multi_label:
            raise InputError(f"{member.family.name} gives each text one label, and these have several. Choose another.")
    if given.config and given.class_names is None:
        dataset = dataset.model_copy(update={"class_names": config.dataset.class_names})
    else:
        dataset = with_class_names(dataset, corpus, given, model.configs)
    config = config.model_copy(update={"dataset": dataset, "protocol": protocol, "params": model.params})
    how = {"name": given.name, "offline": given.offline, "workdir": workspace_of(given).workdir}
    return {"config": config, "corpus": corpus, **how} | ({} if given.seeds is None else {"seeds": given.seeds})


def _given_config(given: Scoring) -> Config:
    model = given.model and given.model.lower()
    if given.config:
        config = Config.read(user_file(Path(given.config), "config file"))
        if model and model != config.model:
            raise InputError(f"{given.config} is a config of {config.model}, not of {given.model}. Drop --model.")
        if not given.dataset and dataset_of(given, "") != Dataset(source=""):
            raise InputError("--text-column, --unlabelled and the like go with --dataset. Name the file too.")
        return config
    if not (given.dataset and model):
        raise InputError("Give --config FILE, or --dataset D with --model M for a family's default config.")
    if model == BLEND:
        raise InputError("A blend has no default config. Run `search` and `export`, and give --config FILE.")
    return Config(dataset=dataset_of(given, given.dataset), model=model)


def _unlabelled_rows(corpus: Corpus) -> tuple[list[str], list[tuple[Any, str]]]:
    """The columns of all the corpus's files, and its unlabelled rows under them, each with its text."""
    places = np.flatnonzero(corpus.labels == UNLABELLED).tolist()
    if not (places and corpus.sheets):
        raise InputError(
            f"--predictions has nothing to label: {corpus.name} has no unlabelled rows of yours. "
            "Use --save, and then `shorttune predict` on your texts."
        )
    columns, rows = corpus.as_written(places)
    return columns, [(row, corpus.texts[place]) for row, place in zip(rows, places, strict=True)]


def _deliver(
    plan: EvaluationPlan, workspace: Workspace, folder: Path | None, table: Path | None, bundle_encoders: bool
) -> dict[str, Any]:
    from tuner.classifying.pyfunc import log_classifier
    from tuner.store.tracking.client import despite_outage, quietly
    from tuner.store.tracking.tracker import Tracker

    evaluation = Evaluation(workspace.workdir / plan.record)
    if not evaluation.summary():
        raise RunError(
            f"{evaluation.folder} holds no finished final to refit from. If the cluster has other code or "
            "resources than this machine, run `ray up` again; or use --local."
        )
    with keeping_commits(evaluation.header.commits, offline=plan.offline):
        classifier, described = refit_classifier(plan, evaluation)
    if folder:
        save(classifier, folder, bundle_encoders)
        with despite_outage("The classifier is not in MLflow", "Run this command again to log it."), quietly():
            tracker = Tracker(workspace)
            logged = log_classifier(tracker.client, str(tracker.sync(evaluation.folder, running=False)), folder)
            address = workspace.whole_address(logged.artifact_location)
            say(f"In MLflow it is {address}\n  or, under that tracking URI, {logged.model_uri}")
    if table:
        counts = write_labelled(classifier, *_unlabelled_rows(plan.corpus), Answers(), table)
        say(f"Wrote {counts['rows']:,} labelled rows to {table}.")
    return described
