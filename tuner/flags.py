"""Flags that several commands share. Declaring them imports nothing heavy, so that --help is instant."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

__all__ = [
    "add_compute",
    "add_dataset",
    "add_dry_run",
    "add_evaluation",
    "add_json",
    "add_protocol",
    "add_resources",
    "add_space",
    "add_workspace",
    "seconds",
]

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`."""
    part = r"(\d+(?:\.\d+)?)([smhd])"
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not re.fullmatch(f"({part})+", text) or not total:
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 20m or 1h30m")
    return total


def add_dataset(parser: ArgumentParser, *, required: bool) -> None:
    """Which texts."""
    group = parser.add_argument_group("data")
    group.add_argument(
        "--dataset",
        required=required,
        metavar="D",
        help="a file's path, demo, twitter, twitter-clean, mr, snippets, ohsumed or tagmynews",
    )
    group.add_argument("--text-column", metavar="NAME", help="a file's text column, if it has an unusual name")
    group.add_argument("--label-column", metavar="NAME", help="a file's label column, likewise")
    group.add_argument("--unlabelled", action="append", default=[], metavar="FILE", help="more texts for the graphs")


def add_space(parser: ArgumentParser) -> None:
    """What to search."""
    parser.add_argument(
        "--model", action="append", default=[], metavar="M", help="mi-delight, shine or propagate; repeatable"
    )
    parser.add_argument("--space", default="default", metavar="NAME|FILE", help="default, papers, demo or a YAML file")


def add_resources(parser: ArgumentParser) -> None:
    """Pretrained resources and fixed parameters."""
    group = parser.add_argument_group("resources and fixed parameters")
    group.add_argument("--encoder", metavar="ID|DIR|none", help="a sentence-transformers model (all-MiniLM-L6-v2)")
    group.add_argument("--word-vectors", metavar="FILE", help="GloVe or word2vec text, instead of the encoder's")
    group.add_argument("--entities", metavar="DIR", help="NELL's two files, instead of WordNet's nouns")
    group.add_argument("--no-english-resources", action="store_true", help="do without the POS tagger and WordNet")
    group.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="fix a parameter; repeatable")
    group.add_argument("--offline", action="store_true", help="download nothing; leave out what is missing")


def add_protocol(parser: ArgumentParser) -> None:
    """How labels are split."""
    group = parser.add_argument_group("protocol")
    group.add_argument("--seeds", type=int, metavar="N", help="runs per config (10)")
    group.add_argument(
        "--labels-per-class",
        type=int,
        metavar="N",
        help="draw N training and N validation labels (benchmarks: 20)",
    )
    group.add_argument("--test-size", type=float, metavar="SHARE", help="the share of a file's labels held out (0.2)")


def add_workspace(parser: ArgumentParser, *, tracking: bool = True, storage: bool = False) -> None:
    """Where records go."""
    parser.add_argument("--workdir", type=Path, default=Path("runs"), metavar="DIR", help="holds the records (./runs)")
    if tracking:
        parser.add_argument("--tracking-uri", metavar="URI", help="an MLflow server or database (WORKDIR/mlflow.db)")
    if storage:
        parser.add_argument(
            "--storage", metavar="URI", help="a folder or s3:// address that keeps a copy of the journal"
        )


def add_compute(parser: ArgumentParser) -> None:
    """Where to run, and with what."""
    group = parser.add_argument_group("compute")
    group.add_argument("--address", metavar="HOST:PORT", help="a running Ray cluster (RAY_ADDRESS)")
    group.add_argument("--cluster", type=Path, metavar="FILE", help="the file that was given to `ray up`")
    group.add_argument("--local", action="store_true", help="run on this machine even if a cluster is up")
    group.add_argument("--cpus-per-trial", type=float, metavar="N", help="also its number of threads (1)")
    group.add_argument("--gpus-per-trial", type=float, metavar="SHARE", help="such as 0.25 (from the GPU's memory)")
    group.add_argument("--max-concurrent", type=int, metavar="N", help="runs at once (as many as fit)")


def add_dry_run(parser: ArgumentParser) -> None:
    """--dry-run."""
    parser.add_argument("--dry-run", action="store_true", help="check everything, print the plan, train nothing")


def add_json(parser: ArgumentParser) -> None:
    """--json."""
    parser.add_argument("--json", action="store_true", help="print one JSON object on stdout")


def add_evaluation(parser: ArgumentParser) -> None:
    """The flags of a command that scores a config on test texts."""
    parser.add_argument("--config", metavar="FILE", help="a config that `export` wrote")
    parser.add_argument("--model", metavar="M", help="with --dataset instead of --config: this family's default config")
    parser.add_argument("--name", metavar="N", help="the folder in the workdir (that of the config's search)")
    add_dataset(parser, required=False)
    add_resources(parser)
    add_protocol(parser)
    add_compute(parser)
    add_workspace(parser, storage=True)
    add_dry_run(parser)
    add_json(parser)
