"""An option is declared once, and is both a flag and an argument of `tuner.api`."""

import inspect
from argparse import ArgumentParser
from dataclasses import MISSING, fields

import pytest

from tuner import api
from tuner.cli.flags import declare
from tuner.options import COMMANDS


def test_every_function_is_a_command():
    assert set(api.__all__) == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_a_flag_and_every_flag_an_option(command):
    parser = ArgumentParser()
    declare(parser, command)
    flags = {action.dest for action in parser._actions} - {"help", "json", "plugin"}
    assert flags == {field.name for field in fields(COMMANDS[command])}
    assert set(inspect.signature(getattr(api, command)).parameters) - {"options"} <= flags


@pytest.mark.parametrize("command", COMMANDS)
def test_a_function_takes_every_option_of_its_command(command, monkeypatch):
    class Taken(Exception):
        pass

    def stop(given):
        raise Taken

    monkeypatch.setattr("tuner.options.Options.__post_init__", stop)
    options = {field.name: "x" if field.default is MISSING else field.default for field in fields(COMMANDS[command])}
    with pytest.raises(Taken):
        getattr(api, command)(**options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit --dataset a.csv --dataset b.csv", "--dataset is given twice"),
        ("fit --dataset a.csv --set locality=-1 --set locality=1", "--set gives locality twice"),
        ("search --dataset a.csv --seeds 2 --seeds=2", "--seeds is given twice"),
        ("search --dataset a.csv --class-names names.yaml --no-class-names", "after its opposite"),
        ("export --name a -o a.yaml --output b.yaml", "--output is given twice"),
        ("ablate --sweep dropout=0.1 --sweep dropout=0.2", "--sweep gives dropout twice"),
    ],
)
def test_a_repeated_flag_is_refused(cli, line, message):
    result = cli(*line.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_repeatable_flag_keeps_every_value(cli, monkeypatch):
    called = {}
    monkeypatch.setattr("tuner.cli.running._call", lambda name, arguments: called.update(arguments))
    assert cli("fit", "--dataset", "a.csv", "--model", "a", "--model", "b", "--set", "x=1", "--set", "y=z").code == 0
    assert called == {"dataset": "a.csv", "models": ["a", "b"], "params": {"x": 1, "y": "z"}}
