import signal
import subprocess
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.support import InputError
from tuner.store.journal import Journal

RECORDS = st.lists(st.dictionaries(st.text(max_size=5), st.text(max_size=9) | st.integers(), max_size=3), max_size=5)


@given(RECORDS, st.floats(0, 1))
def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_goes_on(tmp_path_factory, records, share):
    folder = tmp_path_factory.mktemp("journal")
    Journal(folder).append(records)
    content = Journal(folder).path.read_bytes()
    left = content[: int(share * len(content))]
    Journal(folder).path.write_bytes(left)
    whole, reader = records[: left.count(b"\n")], Journal(folder)
    assert reader.read() == whole
    assert reader.path.read_bytes() == left
    assert reader.whole_lines().splitlines() == content.splitlines()[: len(whole)]

    Journal(folder).append([{"next": 1}])
    assert reader.read() == Journal(folder).read() == [*whole, {"next": 1}]


def test_a_writer_that_dies_inside_a_write_loses_only_that_write(tmp_path):
    # The kernel writes up to the size limit, and then kills the process.
    script = """
import pathlib, resource, signal, sys
from tuner.store.journal import Journal
journal = Journal(pathlib.Path(sys.argv[1]))
with journal.writing():
    journal.append([{"seed": 0}])
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (34, 34))
    journal.append([{"seed": 1}])
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGXFSZ
    journal = Journal(tmp_path)
    assert journal.path.read_bytes() == b'{"seed":0,"crc":"%08x"}\n{"seed' % zlib.crc32(b'{"seed":0,')
    with journal.writing():
        journal.append([{"seed": 2}])
    assert Journal(tmp_path).read() == [{"seed": 0}, {"seed": 2}]


@pytest.mark.parametrize("line", [b'{"a":', b"7", b"", b"\xff\xfe\xfd"])
def test_a_damaged_line_is_named_and_not_written_over(tmp_path, line):
    journal, content = Journal(tmp_path), b"{}\n" + line + b"\n{}\n"
    journal.path.write_bytes(content)
    with pytest.raises(InputError, match="line 2, is damaged"):
        journal.append([{}])
    assert journal.path.read_bytes() == content


def test_there_is_one_writer_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("tuner.store.journal._LOCK_WAIT_SECONDS", 0)
    other = Journal(tmp_path)
    with Journal(tmp_path).writing():
        assert other.has_driver()
        with pytest.raises(InputError, match="already running"), other.writing():
            pass
    assert not other.has_driver()


def test_looking_creates_nothing(tmp_path):
    journal = Journal(tmp_path / "absent")
    assert (journal.read(), journal.whole_lines(), journal.has_driver()) == ([], b"", False)
    assert not journal.folder.exists()
