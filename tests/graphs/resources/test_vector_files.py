import gzip

import numpy as np
import pytest

from graphs.resources.vector_files import check_entities, check_word_vectors, read_entities, read_word_vectors
from graphs.support import InputError

GLOVE = "Cat 9 9\ncat 1 2\nCAT 8 8\n. . . 7 7\nCafé -3 4e-1\nCAFÉ 6 6\n"


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        gzip.compress(GLOVE.encode(), mtime=0),
        ("6 2\n" + GLOVE.replace("\n", " \r\n") + "\n").encode("utf-8-sig"),
        GLOVE.replace(" ", "\t").encode(),
    ],
    ids=["glove", "gzip", "word2vec", "tabs"],
)
def test_word_vectors_align_with_the_words(tmp_path, content):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content)
    check_word_vectors(path)
    vectors, found = read_word_vectors(path, ["café", "dog", "cat"])
    np.testing.assert_array_equal(vectors, np.float32([[-3, 0.4], [0, 0], [1, 2]]), strict=True)
    assert found.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat 1 2\ndog 1\n", "line 2: 1 numbers"),
        ("cat 1 2\ndog 1 2 3\n", "line 2: 3 numbers"),
        ("3 2\ncat 1 2\n", "line 1: the header announces 3 rows, but 1 follow"),
        ("dog 1 2\ncat nan 2\n", "line 2: a number is not finite"),
        ("cat 1e99 2\n", "line 1: a number is not finite"),
        ("cat 1,5 2\n", "line 1: could not convert .*'1,5'"),
        ("cat\ndog\n", "line 1: no vector"),
        ("\n", "is empty"),
    ],
)
@pytest.mark.parametrize("use", [check_word_vectors, lambda path: read_word_vectors(path, ["cat"])])
def test_bad_word_vectors_are_refused(tmp_path, content, message, use):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=f"vectors.txt.*{message}"):
        use(tmp_path / "vectors.txt")


def test_only_reading_looks_past_the_first_lines(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("dog 1 2\n" * 20)
    with pytest.raises(InputError, match="none of the corpus's words"):
        read_word_vectors(path, ["cat"])
    path.write_text("dog 1 2\n" * 20 + "unwanted 1\n")
    check_word_vectors(path)
    with pytest.raises(InputError, match="line 21"):
        read_word_vectors(path, ["dog"])


def entity_folder(folder, ids, vectors):
    (folder / "ent2ids_refined").write_text(ids)
    (folder / "entity2vec.TransE").write_text(vectors)
    return folder


def test_entities_align_with_their_rows(tmp_path):
    folder = entity_folder(tmp_path, '{"rome": 2, "new york": 0, "nyc": 0}', "1\t2\t\n3\t4\t\n5\t6\t\n")
    phrases, vectors = read_entities(folder)
    assert phrases == ["new york", "nyc", "rome"]
    np.testing.assert_array_equal(vectors, np.float32([[1, 2], [1, 2], [5, 6]]), strict=True)


@pytest.mark.parametrize(
    ("ids", "vectors", "message"),
    [
        ('{"a": 0, "b": 1}', "1 2\n3\n", "TransE, the number of columns changed from 2 to 1 at row 2"),
        ('{"a": 0, "b": 1}', "1 2\n", "TransE, the file has 1 rows"),
        ('{"a": 0}', "1 2\n3 4\n", "TransE, the file has 2 rows"),
        ('{"a": 0}', "1 inf\n", "TransE, a number is not finite"),
        ('{"a": 0,\n}', "1 2\n", "refined, .*at line 2"),
        ('["a"]', "1 2\n", "refined, .*should be an object"),
        ('{"a": -1}', "1 2\n", "row numbers: .*greater than or equal to 0"),
        ("{}", "1 2\n", "at least 1 item"),
    ],
)
def test_bad_entities_are_refused(tmp_path, ids, vectors, message):
    with pytest.raises(InputError, match=message):
        read_entities(entity_folder(tmp_path, ids, vectors))


def test_the_checks_name_missing_files(tmp_path):
    with pytest.raises(InputError, match="ent2ids_refined is missing"):
        check_entities(tmp_path)
    with pytest.raises(InputError, match="Cannot read"):
        check_word_vectors(tmp_path / "absent.txt")
