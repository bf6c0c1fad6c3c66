"""Two machines that copy one record to one --storage."""

from contextlib import suppress
from itertools import count

import pytest

from graphs.support import InputError
from tuner.store.backup import Backup
from tuner.store.journal import Journal


class Interrupted:
    """A file system that lets something else happen before its call of this number."""

    def __init__(self, system, number, meanwhile):
        self.system, self.left, self.meanwhile = system, number, meanwhile

    def __getattr__(self, name):
        self.left -= 1
        if self.left == -1:
            self.meanwhile()
        return getattr(self.system, name)


def driver(folder, name, numbers):
    journal = Journal(folder / name)
    journal.folder.mkdir(parents=True)
    journal.append([{"n": number} for number in numbers])
    (journal.folder / "arm-0.npz").write_text(str(numbers[:2]))
    return Backup(str(folder / "storage"), "record", journal.folder)


@pytest.mark.parametrize("theirs", [[1, 3], [1, 2, 3]], ids=["another history", "a longer one"])
def test_whenever_another_driver_writes_nothing_that_was_stored_is_lost(theirs, tmp_path):
    for number in count():
        folder = tmp_path / str(number)
        slow, fast = driver(folder, "slow", [1, 2]), driver(folder, "fast", theirs)
        stored = []

        def update(backup, name, stored=stored):
            with suppress(InputError, OSError):
                backup.update(True)
                stored.append(name)

        slow._fs = system = Interrupted(slow._fs, number, lambda fast=fast, update=update: update(fast, "fast"))
        update(slow, "slow")
        if system.left >= 0:
            break
        kept = folder / "storage" / "record"
        assert stored
        for name in stored:
            assert Journal(kept).whole_lines().startswith(Journal(folder / name).whole_lines())
            assert (kept / "arm-0.npz").read_text() == (folder / name / "arm-0.npz").read_text()
        assert not list(kept.glob(".*"))
    assert number > 3
