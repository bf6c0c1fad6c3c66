"""Open the MLflow UI on the workdir's database, on loopback."""

from argparse import ArgumentParser, Namespace

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="the port on 127.0.0.1 (5000)")
    flags.add_workspace(parser)


def run(args: Namespace) -> None:
    """Serve until interrupted."""
    from tuner.arguments import workspace_from
    from tuner.tracking.server import serve

    serve(workspace_from(args), args.port)


if __name__ == "__main__":
    raise SystemExit(run_command("ui"))
