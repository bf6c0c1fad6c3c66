"""Copies to and from the head are no more readable than their source."""

from graphs.support import write_text
from graphs.support.access import PRIVATE, access_scope, deny
from tuner.runtime.remote.copying import pull


def test_private_data_stays_private_on_the_head(cluster, head, tmp_path):
    source = tmp_path / "data.csv"
    source.touch()
    source.chmod(0o644)
    with access_scope():
        deny(PRIVATE)
        cluster.upload([source], "files")
    assert (head / "files" / "data.csv").stat().st_mode & PRIVATE == 0


def test_a_private_record_stays_private_when_it_is_pulled(cluster, head, workdir):
    journal = head / "runs" / "news" / "journal.jsonl"
    write_text(journal, "{}\n")
    journal.chmod(0o600)
    with access_scope():
        (pulled,) = pull(cluster, workdir, None)
    assert [path.stat().st_mode & PRIVATE for path in (pulled, pulled / journal.name)] == [0, 0]
