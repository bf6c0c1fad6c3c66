import re
import subprocess
import sys
from pathlib import Path

import pytest

from graphs.support import InputError
from model import registry
from model.registry import all_families, find_family, load_plugin, make_settings, plugins_of
from tests.support import EXAMPLE_PLUGIN

SOURCE = EXAMPLE_PLUGIN.read_text(encoding="utf-8")
ROOT = EXAMPLE_PLUGIN.parents[1]
OURS = ["mi-delight", "shine", "propagate", "ridge", "finetune"]


@pytest.fixture
def plugin(tmp_path):
    def write(source=SOURCE, name="mine.py"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def installed(plugin, tmp_path, monkeypatch):
    """`installed(source)` is a package with an entry point, as pip would leave it."""

    def install(source):
        plugin(source, "their_family.py")
        (info := tmp_path / "theirs-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(
            "[shorttune.families]\nnearest-centroid = their_family:NearestCentroid\n"
        )
        monkeypatch.syspath_prepend(tmp_path)

    registry._load_installed.cache_clear()
    yield install
    sys.modules.pop("their_family", None)
    registry._load_installed.cache_clear()


def test_a_plugins_family_comes_after_ours_and_is_checked_like_them():
    assert len(SOURCE.splitlines()) < 60
    with pytest.raises(InputError, match=r"Unknown model 'nearest-centroid'.*--plugin FILE"):
        find_family("nearest-centroid")
    load_plugin(EXAMPLE_PLUGIN)
    assert list(all_families()) == [*OURS, "nearest-centroid"]
    with pytest.raises(InputError, match="nearest-centroid: shrinkage cannot be 2"):
        make_settings("nearest-centroid", {"shrinkage": 2})


def test_an_installed_family_is_found_and_can_be_sent_to_a_node_that_lacks_it(installed, monkeypatch):
    installed(SOURCE)
    revision = find_family("nearest-centroid").revision
    (sent,) = plugins_of([*OURS, "nearest-centroid"])
    monkeypatch.setattr(registry, "_families", {})
    monkeypatch.setattr(registry, "_plugins", {})
    sent.load()
    assert find_family("nearest-centroid").revision == revision


def test_a_broken_package_is_named_and_does_not_stop_our_families(installed):
    installed("import a_missing_library")
    assert find_family("shine").name == "shine"
    with pytest.raises(InputError, match=r"their_family.*a_missing_library.*uninstall"):
        all_families()


def test_an_edited_plugin_replaces_itself_and_has_another_revision(plugin):
    load_plugin(plugin())
    before = find_family("nearest-centroid").revision
    load_plugin(plugin(SOURCE, "copy.py"))
    assert find_family("nearest-centroid").revision == before
    load_plugin(plugin(SOURCE.replace("default=0.1", "default=0.2")))
    assert make_settings("nearest-centroid", {}).shrinkage == 0.2
    assert find_family("nearest-centroid").revision != before
    with pytest.raises(InputError, match="name of another family"):
        load_plugin(plugin(SOURCE, "other.py"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = 1 / 0", "line 2: ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("x = 1", "no subclass of Family or View"),
        (SOURCE.replace('"nearest-centroid"', '"shine"'), "name of another family"),
        (SOURCE.replace('"nearest-centroid"', '"My Model/2"'), "lower-case letters"),
        (SOURCE.replace('"nearest-centroid"', '"search"'), "not search"),
        (SOURCE.replace("def predict", "def guess"), "lacks predict"),
        (SOURCE.replace("    settings = CentroidSettings\n", ""), "needs `settings`"),
        (SOURCE.replace("default=0.1, ", ""), "no default for shrinkage"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_plugin_is_refused_with_its_cause(plugin, source, message):
    with pytest.raises(InputError, match=f"mine.py.*{message}"):
        load_plugin(plugin(source))
    assert list(all_families()) == OURS


def test_no_source_outside_the_families_names_one():
    named = re.compile(r"(?i)(?<!/)\bmi.?delight|\bshine\b|[\"'`]propagate")
    sources = [path for package in ("graphs", "model", "tuner") for path in (ROOT / package).rglob("*.py")]
    found = {path.relative_to(ROOT) for path in sources if named.search(path.read_text(encoding="utf-8"))}
    found -= {Path("tuner/migrations.py")}  # it tells what earlier releases shipped
    assert {path.parts[:2] for path in found} == {Path("model/families").parts}


def test_knowing_the_families_needs_no_torch():
    script = "import sys; from model.registry import all_families; all_families(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
