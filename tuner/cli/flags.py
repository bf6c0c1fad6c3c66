"""Each command's flags, which become the arguments of its function in `tuner.api`. This imports nothing heavy."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from graphs.support import InputError, say

__all__ = ["COMMANDS", "declare"]

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

Flag = tuple[list[str], dict[str, Any]]


class _Once(Action):
    """Stores a value. The last of two wins, as scripts that add overrides expect, but not without a word."""

    def __call__(self, parser: ArgumentParser, given: Namespace, value: Any, flag: str | None = None) -> None:
        value = self.const if self.nargs == 0 else value
        if getattr(given, self.dest, value) != value:
            say(f"{flag} is given twice, or after its opposite. Only the last counts.")
        setattr(given, self.dest, value)


class _Assign(Action):
    """Gathers each --set NAME=VALUE, or --sweep NAME=V1,V2, into one mapping."""

    def __call__(self, parser: ArgumentParser, given: Namespace, text: Any, flag: str | None = None) -> None:
        from graphs.support.yaml_files import parse_value

        name, equals, value = (part.strip() for part in text.partition("="))
        if self.dest == "sweep" and hasattr(given, "sweep"):
            raise InputError("--sweep takes one parameter. Run the command once for each.")
        if not equals or (self.dest == "sweep" and not (name and all(map(str.strip, value.split(","))))):
            raise InputError(f"{flag} needs {self.metavar}, not {text!r}.")
        parsed = [parse_value(each) for each in value.split(",")] if self.dest == "sweep" else parse_value(value)
        if getattr(given, self.dest, {}).get(name, parsed) != parsed:
            say(f"{flag} gives {name} twice. Only the last counts.")
        setattr(given, self.dest, getattr(given, self.dest, {}) | {name: parsed})


def _seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`."""
    part = r"(\d+(?:\.\d+)?)([smhd])"
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not re.fullmatch(f"({part})+", text) or not total:
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 20m or 1h30m")
    return total


def _flag(usage: str, meaning: str, **more: Any) -> Flag:
    """`usage` is the flag's names, followed by a word for its value unless it is a switch."""
    names = [word for word in usage.split() if word.startswith("-")]
    value = {"action": "store_true"} if usage.endswith(names[-1]) else {"metavar": usage.split()[-1], "action": _Once}
    return names, {"help": meaning} | value | more


_DATASET = "--dataset D", "a file's path, demo, twitter, twitter-clean, mr, snippets, ohsumed or tagmynews"
_TABLE = [
    _flag("--text-column NAME", "the text column, if it has an unusual name"),
    _flag("--label-column NAME", "the label column, likewise"),
    _flag("--no-header", "the first row is data; columns are 1, 2, …", dest="header", action="store_false"),
    _flag("--sheet NAME", "of a workbook (the first visible one with a table)"),
    _flag("--encoding NAME", "such as cp1250 (UTF-8, or else a guess)"),
    _flag("--unlabelled-value V", "a label that means none; repeatable", dest="unlabelled_values", action="append"),
]
_READING = {"reading tables": _TABLE}
_FILES = [
    _flag("--unlabelled FILE", "more texts without labels", action="append"),
    _flag("--class-names FILE", "a JSON or YAML map of label to name or description"),
    _flag("--no-class-names", "do not read labels as words", dest="class_names", action=_Once, nargs=0, const=False),
]
_SEARCHED = [
    _flag(*_DATASET, required=True),
    *_FILES,
    _flag("--model M", "a family of models (all); repeatable", dest="models", action="append"),
    _flag("--space NAME|FILE", "default, large, papers, demo or a YAML file"),
]
_SCORED = [
    _flag("--config FILE", "a config that `export` wrote"),
    _flag("--model M", "with --dataset instead of --config: this family's default config"),
    _flag("--name N", "the folder in the workdir (that of the config's search)"),
    _flag(*_DATASET),
    *_FILES,
]
_OFFLINE = _flag("--offline", "download nothing; leave out what is missing")
_PREPARED = _READING | {
    "resources and fixed parameters": [
        _flag("--encoder ID|DIR|none", "a sentence-transformers model (the best of the space's)"),
        _flag("--word-vectors FILE", "GloVe or word2vec text, instead of the encoder's"),
        _flag("--entities DIR", "NELL's two files, instead of WordNet's nouns"),
        _flag("--no-english-resources", "use no POS tagger or WordNet", dest="english_resources", action="store_false"),
        _flag("--set NAME=VALUE", "fix a parameter; repeatable", dest="params", action=_Assign),
        _OFFLINE,
    ],
    "protocol": [
        _flag("--seeds N", "runs per config (10)", type=int),
        _flag("--labels-per-class N", "draw N training and N validation labels (benchmarks: 20)", type=int),
        _flag("--test-size SHARE", "the share of a file's labels held out (0.2)", type=float),
    ],
}
_MULTI_LABEL = _flag("--multi-label SEP", "a label cell holds several labels, joined by SEP")
_CLASSIFIER = _flag("--classifier DIR", "what `fit` or `final --save` wrote", required=True)
_LABELS = _flag("--labels FILE", "a filled-in file of `suggest` or `audit`; repeatable", action="append")
_ROWS_OUT = _flag("-o --output FILE", ".csv, .tsv, .json, .jsonl, .parquet or .xlsx (CSV on stdout)")
_OWN_FILE = [
    _flag("--dataset FILE", "a table of texts; a blank label means unlabelled", required=True),
    _LABELS,
    _FILES[0],
]
_ENCODED = _READING | {
    "encoders": [
        _flag("--encoder ID|DIR|none", "a sentence-transformers model (the space's)"),
        _flag("--space NAME|FILE", "whose encoders to use: default, large or a YAML file"),
        _flag("--set NAME=VALUE", "fix a parameter; repeatable", dest="params", action=_Assign),
        _OFFLINE,
    ]
}
_TABLE_OUT = [
    _flag("--format F", "markdown, latex or csv (by the suffix of -o)", choices=("markdown", "latex", "csv")),
    _flag("-o --output FILE", "write the table: .md, .tex or .csv"),
]
_SEARCH = _flag("--name N", "the search", required=True)
_CLUSTER = _flag("--cluster FILE", "the file that was given to `ray up`")
_WORKDIR = _flag("--workdir DIR", "holds the records (./runs)")
_TRACKING = (
    _flag("--tracking-uri URI", "an MLflow server or database (WORKDIR/mlflow.db)"),
    _flag("--experiment NAME", "MLflow's experiment (the dataset's name)"),
)
_TRAINED = _PREPARED | {
    "compute": [
        _flag("--address HOST:PORT", "a running Ray cluster (RAY_ADDRESS)"),
        _CLUSTER,
        _flag("--local", "run on this machine even if a cluster is up", default=False),
        _flag("--cpus-per-trial N", "also its number of threads (1)", type=float),
        _flag("--gpus-per-trial SHARE", "such as 0.25 (from the GPU's memory)", type=float),
        _flag("--max-concurrent N", "runs at once (as many as fit)", type=int),
        _flag("--dry-run", "check everything, print the plan, train nothing"),
    ],
    "records": [_WORKDIR, *_TRACKING, _flag("--storage URI", "a folder or s3:// address for a copy of the journal")],
}
_EVERYWHERE = [
    _flag("--plugin FILE", "a Python file of your own families; repeatable", action="append"),
    _flag("--json", "print one JSON object on stdout"),
]

# What each command does, its own flags, and the groups that it shares with others.
COMMANDS: dict[str, tuple[str, list[Flag], dict[str, list[Flag]]]] = {
    "fit": (
        "Train a classifier on every label in seconds, and estimate its accuracy.",
        [*_OWN_FILE, *_FILES[1:], _MULTI_LABEL, _flag("--save DIR", "where to save it for `predict`")],
        _ENCODED,
    ),
    "suggest": (
        "Choose the texts to label next.",
        [*_OWN_FILE, _MULTI_LABEL, _flag("-n N", "how many (20)", type=int), _ROWS_OUT],
        _ENCODED,
    ),
    "audit": ("List the labelled rows, the likeliest mistake first.", [*_OWN_FILE, _ROWS_OUT], _ENCODED),
    "evaluate": (
        "Score a saved classifier on labelled texts.",
        [_CLASSIFIER, _flag("--input FILE", "a table of texts and labels", required=True), _MULTI_LABEL],
        _READING,
    ),
    "prepare": ("Build or reuse a dataset's graphs, and print their statistics.", [*_SEARCHED, _WORKDIR], _PREPARED),
    "search": (
        "Search for the best configs. Run again, it resumes; with a larger --trials, it extends.",
        [
            *_SEARCHED,
            _flag("--name N", "the search's name (the dataset's)"),
            _flag("--trials N", "complete and pruned trials in all (as many as help)", type=int),
            _flag("--time-budget 20m", "start no trial after this long", type=_seconds),
            _flag("--no-prune", "run every seed of every trial", dest="prune", action="store_false"),
            _flag("--metric accuracy|macro_f1|log_loss", "the validation objective (accuracy)"),
            _flag("--split-seed N", "draws the labelled pool (0)", type=int),
        ],
        _TRAINED,
    ),
    "status": (
        "Show a search's progress and leaders, or list the searches.",
        [_flag("--name N", "the search; without it, all are listed"), _WORKDIR],
        {},
    ),
    "export": (
        "Write a search's best configs as YAML, or its trials as a table.",
        [
            _SEARCH,
            _flag("--model M", "only this family, or blend"),
            _flag("-o --output FILE", "where to write the config (stdout)"),
            _flag("--top K", "the K best configs; -o best.yaml gives best-1.yaml, …", type=int),
            _flag("--trials FILE", "a .csv or .parquet with a row per trial and seed"),
            _WORKDIR,
        ],
        {},
    ),
    "final": (
        "Score a config on test texts over ten fresh seeds, beside two baselines.",
        [
            *_SCORED,
            _flag("--skip-default", "do not run the default config for comparison"),
            _flag("--train-on-validation", "train each seed again on its validation labels too, and say so"),
            _flag("--save DIR", "refit, and save a classifier for `predict`"),
            _flag("--predictions FILE", "refit, and label the unlabelled rows"),
        ],
        _TRAINED,
    ),
    "ablate": (
        "Score a config's variants, or values of one parameter, on the same final seeds.",
        [
            *_SCORED,
            _flag("--sweep NAME=V1,V2", "values of a parameter or of labels_per_class", action=_Assign),
            _flag("--skip VARIANT", "such as context; repeatable", action="append"),
            *_TABLE_OUT,
            _flag("--plot FILE", "a sweep's .png, .svg or .pdf (in its record)"),
        ],
        _TRAINED,
    ),
    "compare": (
        "Put the finals of several searches into one table, with ties marked and the published rows.",
        [
            _flag(
                "--name N", "a search, or one final's record; repeatable", dest="names", action="append", required=True
            ),
            _flag("--metric accuracy|macro_f1", "what the table shows (accuracy)"),
            *_TABLE_OUT,
            _WORKDIR,
        ],
        {},
    ),
    "predict": (
        "Label new texts with a saved classifier.",
        [
            _CLASSIFIER,
            _flag("--input FILE", "a table, or one text per line (standard input)"),
            _ROWS_OUT,
            _flag("--top K", "also the labels ranked 2 to K", type=int),
            _flag("--abstain SHARE", "no label for a text that fits no class, nor for SHARE of the rest", type=float),
            _flag("--min-confidence P", "no label below this confidence", type=float),
        ],
        _READING,
    ),
    "report": (
        "Write one HTML file about a search, running or not, and the finals under its name.",
        [_SEARCH, _flag("-o --output FILE", "where to write (WORKDIR/N/report.html)"), _WORKDIR, *_TRACKING],
        {},
    ),
    "ui": (
        "Open the MLflow UI on the workdir's database, on loopback.",
        [_flag("--port N", "the port on 127.0.0.1 (5000)", type=int), _WORKDIR, *_TRACKING],
        {},
    ),
    "pull": (
        "Copy a cluster's searches, finals and ablations to this machine.",
        [
            _flag("--name N", "one search, with its finals and ablations (all)"),
            _flag("--follow", "keep pulling, until Ctrl-C"),
            *(_CLUSTER, _WORKDIR, *_TRACKING),
        ],
        {},
    ),
}


def declare(parser: ArgumentParser, command: str) -> list[str]:
    """Give the parser a command's flags, and return their names."""
    parser.description, own, shared = COMMANDS[command]
    known = ["--help"]
    for title, flags in {command: own if command == "ui" else own + _EVERYWHERE, **shared}.items():
        group = parser.add_argument_group(title)
        for names, settings in flags:
            known += group.add_argument(*names, **settings).option_strings
    return known
