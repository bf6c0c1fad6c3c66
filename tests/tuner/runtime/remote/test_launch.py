"""The laptop's end, against a scripted head. `make test-cluster` has the real one."""

import json
import sys

import pytest

from graphs.support import InputError, RunError, write_text
from tuner.runtime.remote.launch import run_remotely
from tuner.store.workspace import Workspace

JOB = f"""#!{sys.executable}
import json, pathlib, sys
pathlib.Path("runs/news/finals/the-heads-id").mkdir(parents=True, exist_ok=True)
pathlib.Path("runs/news/finals/the-heads-id/journal.jsonl").touch()
print("Welcome to the head")
print(sys.argv[-2])
sys.exit(json.loads(json.loads(sys.argv[-2])["argv"][1])["arguments"].get("code", 0))
"""


@pytest.fixture
def launch(cluster, head, workdir, capfd):
    """Run a final, and return the request that the head received, and stderr."""
    python = head / "shorttune/venv/bin/python"
    write_text(python, JOB)
    python.chmod(0o755)

    def run(files=(), storage=None, **arguments):
        call = {"function": "final", "arguments": arguments}
        request = run_remotely(cluster, call, files, Workspace(workdir, storage=storage), "news/finals/our-id")
        return request, capfd.readouterr().err

    return run


def test_words_arrive_as_typed_and_the_answer_and_record_come_back(launch, workdir):
    words = {"text_column": 'it\'s $(touch x); `y` "é"'}
    request, err = launch(**words)
    assert json.loads(request["argv"][1]) == {"function": "final", "arguments": words}
    assert (workdir / "news/finals/the-heads-id/journal.jsonl").exists()
    assert "`shorttune pull` fetches" in err and "ray down" not in err


@pytest.mark.parametrize(("code", "error"), [(1, RunError), (2, InputError), (130, KeyboardInterrupt)])
def test_the_jobs_exit_code_comes_back_as_its_error_after_the_record(launch, workdir, code, error):
    with pytest.raises(error):
        launch(code=code)
    assert (workdir / "news/finals/the-heads-id/journal.jsonl").exists()


def test_files_and_folders_travel_to_a_folder_that_follows_their_contents(launch, head, tmp_path):
    data, encoder = tmp_path / "my: data.csv", tmp_path / "encoder"
    data.write_text("one")
    encoder.mkdir()
    (encoder / "weights").symlink_to(data)  # as in Hugging Face's cache
    first = head / launch(files=[data, encoder, data])[0]["files"]
    data.write_text("two")
    second = head / launch(files=[data, encoder])[0]["files"]
    for folder, text in (first, "one"), (second, "two"):
        assert (folder / data.name).read_text() == (folder / "encoder/weights").read_text() == text


def test_two_files_with_one_name_are_refused(launch, tmp_path):
    files = [tmp_path / "a/texts.csv", tmp_path / "b/texts.csv"]
    for file in files:
        write_text(file, "")
    with pytest.raises(InputError, match="same name on the cluster"):
        launch(files=files)


def test_storage_replaces_the_reminder_to_pull(launch):
    assert "shorttune pull" not in launch(storage="s3://bucket/runs")[1]


def test_a_cluster_that_would_lose_its_disk_is_pointed_out(launch, cluster, monkeypatch):
    monkeypatch.setitem(vars(cluster), "keeps_disk", False)
    assert "Pull before `ray down`" in launch()[1]


def test_a_relative_storage_folder_is_refused(launch):
    with pytest.raises(InputError, match="the head's own disk"):
        launch(storage="backup")
