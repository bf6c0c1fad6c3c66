import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from graphs.support import InputError
from graphs.support.yaml_files import dump_yaml, read_yaml

BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(40))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
        return read_yaml(tmp_path / "a.yaml")

    return read


def test_scalars_are_read_as_people_mean_them(read):
    values = read("a: [1e-3, .5, 1_000, -2, true, False, null, no, off, none, 010, 1:30, 2024-01-02]")["a"]
    expected = [0.001, 0.5, 1000, -2, True, False, None, "no", "off", "none", "010", "1:30", "2024-01-02"]
    assert repr(values) == repr(expected)


def test_a_merged_key_may_be_overridden(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


REFUSALS = {
    "line 1: the top level must be a mapping": "- a",
    "line 2: mapping values are not allowed": "a: 1\nb: c: d",
    "line 4: found duplicate key .x.": "a:\n  x: 1\n  y: 2\n  'x': 3",
    "line 1: the top level must be a mapping. Write": "[a]: 1",
    "line 1: could not determine a constructor for the tag": "a: !!python/name:len",
    "unacceptable character #x0007": "a: 1\nb: \x07",
    "nested more than 32": "a: 1\nb:\n" + "- " * 40_000,
    "or 32 levels": "a: &a [*a]",
    "the content expands": BOMB,
    "beyond 100,000 characters": MERGE_BOMB,
    "too large": "#" * 100_001,
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_yaml_is_refused(read, message):
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read(REFUSALS[message])


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.yaml"):
        read_yaml(tmp_path / "absent.yaml")


strings = st.text(max_size=8) | st.text("019eE.+-_:~<= \n", max_size=5)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | strings
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(strings, inner), max_leaves=6)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.dictionaries(strings, values, max_size=4))
@example({"z": ["1e3", "1234567890123456", "12345678e9012345", "no", "a\x85b", 1e-5, 1e22], "<<": "<<"})
def test_what_is_dumped_is_read_back_exactly(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "round_trip.yaml"
    path.write_text(dump_yaml(data), encoding="utf-8")
    assert repr(read_yaml(path)) == repr(data)


def test_a_dump_means_the_same_in_yaml_1_1():
    data = {"rate": 1e-5, "words": ["no", "1:30", "010", "2024-01-02"]}
    assert YAML(typ="safe", pure=True).load(f"%YAML 1.1\n---\n{dump_yaml(data)}") == data


def test_a_dump_is_readable():
    shared = ["é"]
    assert dump_yaml({"b": shared, "a": shared}) == "b:\n- é\na:\n- é\n"
