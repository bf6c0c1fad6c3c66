"""Saving a classifier, and scratch files. tests/faults/test_kills.py does the same with real kills."""

import errno
import json
import os
from datetime import date
from pathlib import Path

import pytest

from graphs.support import atomic_path, write_text
from graphs.support.folders import atomic_folder
from tuner import api


def test_a_classifier_has_its_date_and_estimate_and_replacing_it_is_announced(data, cli):
    flags = ("--dataset", data, "--encoder", "none", "--save", "classifier", "--json")
    today = date.today()
    first = cli("fit", *flags)
    stored = json.loads(Path("classifier/classifier.json").read_text())
    assert stored["estimate"] == first.json["estimate"]
    assert today <= date.fromisoformat(stored["saved"]) <= date.today()
    assert "Replaced" not in first.err
    facts = f"25 labels, saved on {stored['saved']}, estimated accuracy {stored['estimate']['accuracy']['mean']:.1%}"
    assert f"Replaced the classifier ({facts}) in classifier." in cli("fit", *flags).err


def test_every_file_is_on_disk_before_the_old_classifier_goes(data, monkeypatch):
    api.fit(data, encoder="none", save="classifier")
    old = Path("classifier").stat().st_ino
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: Path("classifier").stat().st_ino})
    )
    api.fit(data, encoder="none", save="classifier")
    assert {synced[path.stat().st_ino] for path in [Path("classifier"), *Path("classifier").rglob("*")]} == {old}
    assert synced[Path().stat().st_ino] == Path("classifier").stat().st_ino != old


def test_only_the_scratch_files_of_the_dead_are_swept(tmp_path):
    for name in ".shorttune-0123456789ab", ".shorttune-0123456789ab.out.csv", ".mine":
        (tmp_path / name).touch()
    with atomic_path(tmp_path / "slow.txt") as scratch:
        scratch.write_text("slow")
        write_text(tmp_path / "quick.txt", "quick")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        ".mine": "",
        "slow.txt": "slow",
        "quick.txt": "quick",
    }


def test_a_librarys_own_error_for_a_full_disk_becomes_the_systems(tmp_path):
    with pytest.raises(OSError) as raised, atomic_folder(tmp_path / "folder"):
        raise Exception(f"I/O error: {os.strerror(errno.ENOSPC)} (os error 28)")
    assert (raised.value.errno, list(tmp_path.iterdir())) == (errno.ENOSPC, [])
