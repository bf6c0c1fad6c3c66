"""Label new texts with a saved classifier."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from graphs.errors import InputError
from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--classifier", type=Path, required=True, metavar="DIR", help="what `final --save` wrote")
    parser.add_argument("--input", type=Path, metavar="FILE", help="a table, or one text per line (standard input)")
    parser.add_argument("--text-column", metavar="NAME", help="the text column, if it has an unusual name")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=".csv, .tsv, .json, .jsonl, .parquet or .xlsx (CSV on stdout)"
    )
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Stream the input through the classifier."""
    from graphs.progress import say
    from tuner.classifying.labelling import label_file
    from tuner.printing import show_json

    source, output = (None if path == Path("-") else path for path in (args.input, args.output))
    if args.input is None and sys.stdin.isatty():
        raise InputError("There is nothing to label. Give --input FILE, or pipe texts in.")
    if args.json and output is None:
        raise InputError("--json prints a summary on stdout, so the rows need a file. Give -o FILE.")
    counts = label_file(args.classifier, source, output, args.text_column)
    if output:
        say(f"Wrote {counts.total():,} labelled rows to {output}.")
    if args.json:
        show_json({"rows": counts.total(), "labels": dict(counts), "output": str(output)})


if __name__ == "__main__":
    raise SystemExit(run_command("predict"))
