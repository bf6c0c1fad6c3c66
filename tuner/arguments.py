"""Turn the shared flags into checked objects."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphs.errors import InputError
from graphs.locations import user_file
from graphs.progress import say
from graphs.resources import ENGLISH_RESOURCES
from model.settings import make_settings
from tuner.config import Config, Dataset
from tuner.errors import validated
from tuner.preparing import leave_out
from tuner.protocol import Protocol
from tuner.safe_yaml import parse_value
from tuner.searching.space import FamilySpace, load_space
from tuner.workspace import Workspace

__all__ = ["config_files", "config_from", "dataset_from", "given", "protocol_from", "spaces_from", "workspace_from"]


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that the user gave."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def dataset_from(args: Namespace) -> Dataset:
    """`flags.add_dataset`."""
    return Dataset(source=args.dataset, **given(args, "text_column", "label_column", "unlabelled"))


def protocol_from(args: Namespace) -> Protocol:
    """`flags.add_protocol`, and a search's own --split-seed and --metric."""
    return validated(Protocol, given(args, *Protocol.model_fields))


def workspace_from(args: Namespace) -> Workspace:
    """`flags.add_workspace`."""
    workspace = Workspace(**given(args, "workdir", "tracking_uri", "storage"))
    if "tracking_uri" in args:
        _ = workspace.mlflow_uri  # refuses a bad one now
    return workspace


def spaces_from(args: Namespace) -> list[FamilySpace]:
    """`flags.add_space` with `flags.add_resources`."""
    spaces = load_space(args.space, [family.lower() for family in args.model], _fixed(args))
    return [replace(space, left_out=_unwanted(args)) for space in spaces]


def config_from(args: Namespace) -> Config:
    """--config FILE, or --dataset D --model M for a default config. Other flags override either."""
    if args.config:
        config = Config.read(user_file(args.config, "config file"))
        if args.model and args.model.lower() != config.model:
            raise InputError(f"{args.config} is a config of {config.model}, not of {args.model}. Drop --model.")
        if not args.dataset and (args.text_column or args.label_column or args.unlabelled):
            raise InputError("--text-column, --label-column and --unlabelled go with --dataset. Name the file too.")
    elif args.dataset and args.model:
        config = Config(dataset=dataset_from(args), model=args.model.lower())
    else:
        raise InputError("Give --config FILE, or --dataset D with --model M for a family's default config.")
    settings = leave_out(make_settings(config.model, config.params | _fixed(args)), _unwanted(args))
    protocol = validated(Protocol, config.protocol.model_dump() | given(args, "labels_per_class", "test_size"))
    if config.origin and protocol != config.protocol:
        say("This split differs from the search's, so some test texts may have been used in tuning.")
    dataset = dataset_from(args) if args.dataset else config.dataset
    return config.model_copy(update={"dataset": dataset, "protocol": protocol, "params": settings.model_dump()})


def config_files(args: Namespace) -> list[Path]:
    """The config file, which has to travel with a job."""
    return [user_file(args.config, "config file")] if args.config else []


def _fixed(args: Namespace) -> dict[str, Any]:
    fixed = given(args, "encoder", "word_vectors", "entities")
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}.")
        fixed[name.strip()] = parse_value(value)
    return fixed


def _unwanted(args: Namespace) -> tuple[str, ...]:
    return ENGLISH_RESOURCES if args.no_english_resources else ()
