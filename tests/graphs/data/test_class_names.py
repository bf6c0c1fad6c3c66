import json
from types import SimpleNamespace

import pytest

from graphs.data.class_names import name_classes
from graphs.support import InputError


def corpus(*classes, draw=None):
    return SimpleNamespace(classes=list(classes), draw=draw, descriptions={})


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["card_arrival", "LostCard", "top-up"], ["card arrival", "lost card", "top up"]),
        (["facturación", "体育"], ["facturación", "体育"]),
        (["0", "1"], []),
        (["C04", "C14"], []),
        (["LABEL_0", "LABEL_1"], []),
        (["class a", "class b"], []),
        (["sport", "7"], []),
    ],
)
def test_labels_are_names_only_if_all_are_words(labels, names):
    assert list(name_classes(corpus(*labels)).values()) == names


def test_a_benchmark_has_only_names_that_are_given():
    assert name_classes(corpus("sport", "money", draw="equal")) == {}
    assert name_classes(corpus("0", "1", draw="equal"), {0: "sad"}) == {"0": "sad"}
    assert name_classes(corpus("sport", "money"), False) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["01: très bon\r\ntrue: no\r\n1.50: 7 up", '{\n\t"01": "très bon",\n\t"true": "no",\n\t"1.50": "7 up"\n}']
)
def test_a_file_gives_labels_and_names_as_they_are_written(tmp_path, text, encoding):
    (path := tmp_path / "names").write_bytes(text.encode(encoding))
    assert name_classes(corpus("01", "true", "1.50"), path) == {"01": "très bon", "true": "no", "1.50": "7 up"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sprot: games", "Did you mean 'sport'"),
        ("sport:", "needs a name"),
        ('{"sport": null}', "needs a name"),
        ("sport: [a]", "needs a name"),
        ("- a", "mapping"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (path := tmp_path / "names.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        name_classes(corpus("sport", "money"), path)


def test_json_escapes_give_their_characters(tmp_path):
    (path := tmp_path / "names.json").write_text(json.dumps(names := {"👍": "très bon 🎉", "👎": "bad"}))
    assert name_classes(corpus(*names), path) == names
