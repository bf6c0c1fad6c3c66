"""Every option, declared once: as an argument of `tuner.api`, and as the flag that the commands make of it.

The docstring of a group is its title in --help, and that of a command's class is the command's description.
None stands for a flag that was not given. This imports nothing heavy.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, dataclass_transform

from graphs.support import InputError

StrPath = str | os.PathLike[str]


def flag(usage: str, meaning: str, default: Any = None) -> Any:
    """`usage` is the flag's names, followed by a word for its value unless it is a switch."""
    return field(default=default, metadata={"usage": usage, "help": meaning})


def file_or_stream(path: StrPath | None) -> Path | None:
    """None also for "-", which stands for standard input or output."""
    return None if path is None or Path(path) == Path("-") else Path(path).expanduser()


def _plain(value: Any) -> Any:
    """Without paths and NumPy's numbers, which neither the checks of parameters nor JSON take."""
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if type(value).__module__ == "numpy":
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Options:
    """Each subclass is a frozen dataclass of plain values. One value stands for a list of one."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for each in fields(self):  # type: ignore[arg-type]
            value = _plain(getattr(self, each.name))
            if each.type == Sequence[str]:
                value = [value] if isinstance(value, str | int) else list(map(_plain, value or ()))
            object.__setattr__(self, each.name, value)

    def given(self, *groups: Any) -> dict[str, Any]:
        """The options of these groups that are not None."""
        values = {each.name: getattr(self, each.name) for group in groups for each in fields(group)}
        return {name: value for name, value in values.items() if value is not None}


class Tables(Options):
    """reading tables"""

    text_column: Sequence[str] = flag(
        "--text-column NAME", "the text column, if it has an unusual name; repeatable", ()
    )
    label_column: str | None = flag("--label-column NAME", "the label column, likewise")
    header: bool = flag("--no-header", "the first row is data; columns are 1, 2, …", True)
    sheet: str | None = flag("--sheet NAME", "of a workbook (the first visible one with a table)")
    encoding: str | None = flag("--encoding NAME", "such as cp1250 (UTF-8, or else a guess)")
    unlabelled_values: Sequence[str] = flag("--unlabelled-value V", "a label that means none; repeatable", ())
    multi_label: str | None = flag("--multi-label SEP", "a label cell holds several labels, joined by SEP")
    separator: str | None = flag("--separator C", "what stands between two cells, such as ';' or tab (detected)")


class Sources(Tables):
    """data"""

    dataset: Any = flag("--dataset D", "a file, demo, twitter, twitter-clean, mr, snippets, ohsumed or tagmynews")
    labels: Sequence[str] = flag("--labels FILE", "a filled-in file of `suggest` or `audit`; repeatable", ())
    unlabelled: Sequence[str] = flag("--unlabelled FILE", "more texts without labels; repeatable", ())


class Data(Sources):
    """data"""

    class_names: Any = flag("--class-names FILE", "a JSON or YAML map of label to name or description")
    offline: bool = flag("--offline", "download nothing; leave out what is missing", False)


class Resources(Options):
    """resources and fixed parameters"""

    encoder: StrPath | None = flag("--encoder ID|DIR|none", "a sentence-transformers model (the space's)")
    word_vectors: StrPath | None = flag("--word-vectors FILE", "GloVe or word2vec text, instead of the encoder's")
    entities: StrPath | None = flag("--entities DIR", "NELL's two files, instead of WordNet's nouns")
    english_resources: bool = flag("--no-english-resources", "use no POS tagger or WordNet", True)
    params: Mapping[str, Any] | None = flag("--set NAME=VALUE", "fix a parameter; repeatable")

    @property
    def fixed(self) -> dict[str, Any]:
        """Every parameter that is fixed."""
        files = {"encoder": self.encoder, "word_vectors": self.word_vectors, "entities": self.entities}
        return {name: value for name, value in files.items() if value} | dict(self.params or {})


class Candidates(Data, Resources):
    """candidates"""

    space: str = flag("--space NAME|FILE", "default, large, papers, demo or a YAML file", "default")
    models: Sequence[str] = flag("--model M", "a family of models; repeatable", ())


class Metric(Options):
    """metric"""

    metric: str = flag("--metric M", "accuracy (the default), macro_f1 or, to train by, log_loss", "accuracy")


class Splits(Options):
    """protocol"""

    seeds: int | None = flag("--seeds N", "runs per config (10)")
    labels_per_class: int | None = flag("--labels-per-class N", "draw N training and N validation labels (20)")
    test_size: float | None = flag("--test-size SHARE", "the share of a file's labels held out (0.2)")


class Workdir(Options):
    """records"""

    workdir: StrPath = flag("--workdir DIR", "holds the records (./runs)", "runs")


class Tracking(Workdir):
    """records"""

    tracking_uri: str | None = flag("--tracking-uri URI", "an MLflow server or database (WORKDIR/mlflow.db)")
    experiment: str | None = flag("--experiment NAME", "MLflow's experiment (the dataset's name)")


class Cluster(Options):
    """compute"""

    cluster: StrPath | None = flag("--cluster FILE", "the file that was given to `ray up`")


class Placement(Tracking, Cluster):
    """compute"""

    name: str | None = flag("--name N", "the folder in the workdir (the dataset's name, or the config's search)")
    address: str | None = flag("--address HOST:PORT", "a running Ray cluster (RAY_ADDRESS)")
    # The commands give False, which looks for a cluster. None uses only an `address` or `cluster` that is given.
    local: bool | None = flag("--local", "run on this machine even if a cluster is up")
    cpus_per_trial: float | None = flag("--cpus-per-trial N", "also its number of threads (1)")
    gpus_per_trial: float | None = flag("--gpus-per-trial SHARE", "such as 0.25 (from the GPU's memory)")
    max_concurrent: int | None = flag("--max-concurrent N", "runs at once (as many as fit)")
    storage: str | None = flag("--storage URI", "a folder or s3:// address for a copy of the journal")


class Training(Placement, Splits):
    """compute"""

    dry_run: bool = flag("--dry-run", "check everything, print the plan, record nothing", False)


class Scoring(Data, Resources, Training):
    """what to score"""

    config: StrPath | None = flag("--config FILE", "a config that `export` wrote")
    model: str | None = flag("--model M", "with --dataset instead of --config: this family's default config")


class Saving(Options):
    """output"""

    save: StrPath | None = flag("--save DIR", "save a classifier for `predict`")
    bundle_encoders: bool = flag("--bundle-encoders", "put its encoders in it, so that it needs no download", False)

    @property
    def folder(self) -> Path | None:
        """Where the classifier goes."""
        if self.bundle_encoders and not self.save:
            raise InputError("--bundle-encoders puts the encoders into a classifier's folder. Add --save DIR.")
        return file_or_stream(self.save)


class Device(Options):
    """compute"""

    gpu: bool = flag("--no-gpu", "use the CPU even if there is a GPU", True)


class RowsOutput(Options):
    """output"""

    output: StrPath = flag("-o --output FILE", ".csv, .tsv, .json, .jsonl, .parquet or .xlsx (CSV on stdout)", "-")


class TableOutput(Options):
    """output"""

    format: str | None = flag("--format F", "markdown, latex or csv (by the suffix of -o)")
    output: StrPath | None = flag("-o --output FILE", "write the table: .md, .tex or .csv")


class Answers(Options):
    """answers"""

    top: int | None = flag("--top K", "also the labels ranked 2 to K")
    abstain: float | None = flag("--abstain SHARE", "no label for a text that fits no class, nor for SHARE of the rest")
    min_confidence: float | None = flag("--min-confidence P", "no label below this confidence")
    explain: bool = flag("--explain", "add `because`: the words that most speak for the label", False)


class Fit(Candidates, Metric, Saving, Device):
    """Train a classifier on every label in seconds, and estimate its accuracy."""

    curve: bool = flag("--curve", "also the accuracy with fewer labels, and a forecast for twice as many", False)
    plot: StrPath | None = flag("--plot FILE", "the curve's .png, .svg or .pdf (curve.png)")


class Suggest(Candidates, RowsOutput, Device):
    """Choose the texts to label next."""

    n: int = flag("-n N", "how many (20)", 20)


class Audit(Candidates, RowsOutput, Device):
    """List the labelled rows, the likeliest mistake first."""


class Applying(Tables, Device):
    """input"""

    classifier: StrPath = flag("--classifier DIR", "what `fit`, `final --save` or `distill` wrote", MISSING)
    input: Any = flag("--input FILE", "a table of texts, and for `evaluate` labels (`predict`: standard input)", "-")


class Evaluate(Applying):
    """Score a saved classifier on labelled texts."""

    against: StrPath | None = flag("--against DIR", "a second classifier, to compare it with on the same texts")
    fail_if_worse: bool = flag("--fail-if-worse", "exit with 3 if it is surely worse than that one", False)
    output: StrPath | None = flag("-o --output FILE", "write the rows that it got wrong")


class Predict(Applying, Answers, RowsOutput):
    """Label new texts with a saved classifier."""

    address: str | None = flag("--address HOST:PORT", "label on a running Ray cluster (this machine's cores)")


class Distill(Sources, Placement):
    """Make a small, quick ONNX copy of a classifier, in a folder that stands alone."""

    classifier: StrPath = flag("--classifier DIR", "the teacher: what `fit` or `final --save` wrote", MISSING)
    save: StrPath | None = flag("--save DIR", "save the chosen student")
    max_ms: float | None = flag("--max-ms MS", "choose the most faithful student that answers one text in this time")
    trials: int = flag("--trials N", "search N more students with Tune and Optuna (0)", 0)
    plot: StrPath | None = flag("--plot FILE", "agreement against speed, as .png, .svg or .pdf (in its record)")


class Prepare(Candidates, Splits, Workdir):
    """Build or reuse a dataset's graphs, and print their statistics."""


class Search(Candidates, Metric, Training):
    """Search for the best configs. Run again, it resumes; with a larger --trials, it extends."""

    trials: int | None = flag("--trials N", "complete and pruned trials in all (as many as help)")
    time_budget: float | None = flag("--time-budget DURATION", "end with the best so far after this long, such as 20m")
    prune: bool = flag("--no-prune", "run every seed of every trial", True)
    split_seed: int | None = flag("--split-seed N", "draws the labelled pool (0)")


class Status(Workdir):
    """Show a search's progress and leaders, or list the searches."""

    name: str | None = flag("--name N", "the search; without it, all are listed")


class Export(Workdir):
    """Write a search's best configs as YAML, or its trials as a table."""

    name: str = flag("--name N", "the search", MISSING)
    model: str | None = flag("--model M", "only this family, or blend")
    output: StrPath | None = flag("-o --output FILE", "where to write the config (stdout)")
    top: int | None = flag("--top K", "the K best configs; -o best.yaml gives best-1.yaml, …")
    trials: StrPath | None = flag("--trials FILE", "a .csv or .parquet with a row per trial and seed")


class Final(Scoring, Saving):
    """Score a config on test texts over ten fresh seeds, beside `fit` and two baselines."""

    skip_default: bool = flag("--skip-default", "do not run the default config for comparison", False)
    train_on_validation: bool = flag("--train-on-validation", "train each seed again on both halves, and say so", False)
    predictions: StrPath | None = flag("--predictions FILE", "refit, and label the unlabelled rows")


class Ablate(Scoring, TableOutput):
    """Score a config's variants, or values of one parameter, on the same final seeds."""

    sweep: Mapping[str, Any] | None = flag("--sweep NAME=V1,V2", "values of a parameter or of labels_per_class")
    skip: Sequence[str] = flag("--skip VARIANT", "such as context or no-word-graph; repeatable", ())
    plot: StrPath | None = flag("--plot FILE", "a sweep's .png, .svg or .pdf (in its record)")


class Compare(Metric, TableOutput, Workdir):
    """Put the finals of several searches into one table, with ties marked and the published rows."""

    names: Sequence[str] = flag("--name N", "a search, or one final's record; repeatable", MISSING)


class Report(Tracking):
    """Write one HTML file about a search, running or not, and the finals under its name."""

    name: str = flag("--name N", "the search", MISSING)
    output: StrPath | None = flag("-o --output FILE", "where to write (WORKDIR/N/report.html)")


class Ui(Tracking):
    """Open the MLflow UI on the workdir's database, on loopback."""

    port: int = flag("--port N", "the port on 127.0.0.1 (5000)", 5000)


class Pull(Tracking, Cluster):
    """Copy a cluster's searches, finals and ablations to this machine."""

    name: str | None = flag("--name N", "one search, with its finals and ablations (all)")
    follow: bool = flag("--follow", "keep pulling, until Ctrl-C", False)


_ON_FILES = (Fit, Suggest, Audit, Evaluate, Predict, Distill)
_ON_RECORDS = (Prepare, Search, Status, Export, Final, Ablate, Compare, Report, Ui, Pull)
COMMANDS: dict[str, type[Options]] = {kind.__name__.lower(): kind for kind in (*_ON_FILES, *_ON_RECORDS)}
