"""A student's folder is a classifier like any other."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import tuner
from tests.mock_student import mock_teacher, save_topic_student, summing_graph, topic_graph
from tests.support import TOPICS, made_up_rows, write_csv
from tuner import api
from tuner.classifying.folder import save_classifier
from tuner.classifying.manifest import file_marks
from tuner.serving.network import Network
from tuner.serving.student import Student

ROWS = made_up_rows(20, seed=2)
TEXTS = [text for text, _ in ROWS]
AWKWARD = [
    "",
    " \u200b\n",
    "qqq zzz",
    "这是一个关于足球的句子 goal",
    "\ufeffgoal\xa0team\r\n",
    "bank " * 99,
    "é\ud83d goal",
]


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return save_topic_student(tmp_path_factory.mktemp("student") / "student")


@pytest.fixture
def copy(student, tmp_path):
    return shutil.copytree(student, tmp_path / "copy")


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    dataset = write_csv(folder / "news.csv", made_up_rows(20))
    api.fit(str(dataset), encoder="none", save=folder / "teacher")
    return folder / "teacher"


def test_its_probabilities_are_those_of_its_graph(student, tmp_path):
    classifier = tuner.load_classifier(student)
    assert isinstance(classifier, tuner.Classifier)
    assert classifier.classes_.tolist() == list(TOPICS)
    logits = Network(*topic_graph()).run(TEXTS).logits
    np.testing.assert_allclose(classifier.predict_proba(TEXTS), softmax(logits, axis=1), atol=1e-6)
    several = tuner.load_classifier(save_topic_student(tmp_path / "several", mock_teacher(separator="|")))
    np.testing.assert_allclose(several.predict_proba(TEXTS), expit(logits - 2), atol=1e-6)


@pytest.mark.parametrize(("none_applies", "weak"), [(False, ["sport"]), (True, [])])
def test_it_gives_several_labels_as_its_teacher_does(tmp_path, none_applies, weak):
    folder = save_topic_student(tmp_path / "several", mock_teacher(separator="|", none_applies=none_applies))
    labels = tuner.load_classifier(folder).predict(["goal team bank loan", "goal", ""])
    assert labels.tolist() == [["sport", "money"], weak, None]


def test_empty_unreadable_and_unknown_texts_are_treated_as_by_any_classifier(student):
    classifier = tuner.load_classifier(student)
    assert classifier.predict(AWKWARD).tolist() == [None, None, "money", None, "sport", "money", "sport"]
    assert classifier.predict_proba(AWKWARD[:4]).tolist() == [[0.25, 0.5, 0.25]] * 4
    assert classifier.answer(AWKWARD[:4], abstain=0.05)["novelty"] == [1] * 4
    assert classifier.predict(["qqq"], min_confidence=0.1).tolist() == [None]
    assert classifier.predict_proba([]).shape == (0, 3)


def test_it_reads_the_scripts_that_it_learnt_from(tmp_path):
    folder = save_topic_student(tmp_path / "chinese", texts=["足球比赛"])
    assert tuner.load_classifier(folder).predict([AWKWARD[3], "привет мир goal"]).tolist() == ["sport", None]


@pytest.mark.parametrize("separator", [None, "|"])
@pytest.mark.parametrize("asked", [{}, {"top": 3, "abstain": 0.2}, {"min_confidence": 0.7}])
def test_the_folder_and_shorttune_agree_whatever_a_text_comes_with(tmp_path, separator, asked):
    folder = save_topic_student(tmp_path / "student", mock_teacher(separator=separator))
    texts = [*TEXTS, *AWKWARD]
    together = tuner.load_classifier(folder).answer(texts, **asked)
    bare = Student.load(folder)
    assert bare.answer(texts, **asked) == together
    alone = [bare.answer([text], **asked) for text in texts]
    assert {name: [each[name][0] for each in alone] for name in together} == together


@pytest.mark.parametrize("strangers", [0, 0.3])
def test_it_abstains_on_as_many_new_texts_as_its_teacher(tmp_path, strangers):
    novelty = np.minimum(np.linspace(0, 1 / (1 - strangers), 300), 0.999)
    classifier = tuner.load_classifier(save_topic_student(tmp_path / "student", teacher_novelty=novelty))
    texts = [text for text, _ in made_up_rows(700, seed=3)]
    for share in (0.05, 0.2):
        refused = np.mean([label is None for label in classifier.predict(texts, abstain=share)])
        assert refused == pytest.approx(np.mean(novelty > 1 - share), abs=0.03)
    assert classifier.predict(["the new plan", "doctor nurse virus"], abstain=0.05).tolist() == [None, "health"]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"references": None}, "min.confidence"),
        ({"teacher": mock_teacher(labels=0)}, "min.confidence"),
        ({"held_out": 0}, "min.confidence"),
        ({"held_out": 9}, "0.1 or more"),
        ({"teacher": mock_teacher(labels=9)}, "0.1 or more"),
    ],
)
def test_a_share_that_it_cannot_keep_is_refused(tmp_path, arguments, remedy):
    folder = save_topic_student(tmp_path / "student", **{"texts": TEXTS} | arguments)
    for loaded in (tuner.load_classifier(folder), Student.load(folder)):
        with pytest.raises(ValueError, match=remedy):
            loaded.answer(TEXTS, abstain=0.05)


def test_it_reads_its_teachers_columns(tmp_path):
    folder = save_topic_student(tmp_path / "student", mock_teacher(text_column=["about", "said"]))
    frame = pd.DataFrame({"said": ["loan", None], "text": ["virus", "virus"], "about": ["bank", "goal"]})
    classifier = tuner.load_classifier(folder)
    assert classifier.answer(frame) == classifier.answer(["bank\nloan", "goal"])


def test_the_commands_take_it_and_give_the_same_keys(cli, student, teacher, tmp_path):
    rows = write_csv(tmp_path / "rows.csv", ROWS)
    answers = {}
    for folder in (student, teacher):
        output = tmp_path / f"{folder.name}.jsonl"
        flags = ("--input", rows, "--top", 2, "--abstain", 0.05, "--explain", "-o", output)
        assert cli("predict", "--classifier", folder, *flags).code == 0
        answers[folder] = [json.loads(line) for line in output.read_text().splitlines()]
    assert list(answers[student][0]) == list(answers[teacher][0])
    answered = [row for row in answers[student] if row["predicted_label"]]
    assert len(answered) > 50
    assert all(set(row["because"].split(", ")) <= set(TOPICS[row["predicted_label"]].split()) for row in answered)
    scores = cli("evaluate", "--classifier", student, "--against", teacher, "--input", rows, "--json").json
    right = tuner.load_classifier(student).predict(TEXTS) == [label for _, label in ROWS]
    assert scores["accuracy"]["mean"] == pytest.approx(right.mean())
    assert scores["difference"]["accuracy"]["mean"] == pytest.approx(
        right.mean() - scores["against"]["accuracy"]["mean"]
    )
    assert scores["in_training"] is None


def test_the_commands_import_no_torch_and_run_no_code_of_the_folder(copy, tmp_path):
    for script in copy.rglob("*.py"):
        script.write_text("raise SystemExit('the code of the folder ran')")
    code = (
        "import sys; from tuner import api; _, folder, rows, out = sys.argv\n"
        "api.predict(folder, input=rows, output=out, abstain=0.1, explain=True); api.evaluate(folder, input=rows)\n"
        "print(sorted({'torch', 'ray', 'mlflow', 'transformers', 'onnxruntime'} & set(sys.modules)))"
    )
    paths = (copy, write_csv(tmp_path / "rows.csv", ROWS), tmp_path / "out.csv")
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True) == "['onnxruntime']\n"


def test_it_can_be_pickled_and_can_teach(student, tmp_path):
    classifier = pickle.loads(pickle.dumps(tuner.load_classifier(student)))
    second = tuner.load_classifier(save_topic_student(tmp_path / "second", classifier))
    assert second.answer(TEXTS, abstain=0.1) == classifier.answer(TEXTS, abstain=0.1)


def test_it_holds_nothing_of_the_corpus_and_protects_the_teachers_file(cli, teacher, tmp_path):
    loaded = tuner.load_classifier(teacher)
    folder = save_topic_student(tmp_path / "student", loaded, texts=["Zebulon owes 4711 dollars"])
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    digests = [form for each in loaded.labelled["digests"] for form in (each.tobytes(), str(each).encode())]
    secrets = [b"Zebulon", b"zebulon", str(tmp_path.parent).encode(), *digests]
    assert [secret for secret in secrets if secret in content] == []
    dataset = teacher.with_name("news.csv")
    assert set(tuner.load_classifier(folder).manifest.origin["files"]) == set(file_marks(dataset))
    new = write_csv(tmp_path / "new.csv", ROWS)
    assert "learnt from it" in cli("predict", "--classifier", folder, "--input", new, "-o", dataset).err


def test_hugging_face_reads_its_labels_and_its_tokenizer(student):
    from transformers import AutoTokenizer, PretrainedConfig

    assert PretrainedConfig.from_pretrained(student).id2label == dict(enumerate(TOPICS))
    encoded = AutoTokenizer.from_pretrained(student)(AWKWARD[:6], truncation=True)
    assert list(encoded) == ["input_ids", "attention_mask"]
    assert encoded["input_ids"] == [each.ids for each in topic_graph()[1].encode_batch(AWKWARD[:6])]


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "config.json", "classifier.json"])
@pytest.mark.parametrize("load", [tuner.load_classifier, Student.load])
def test_a_damaged_or_missing_file_is_named(copy, name, load):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(ValueError, match=rf"{name} is .*damaged"):
        load(copy)
    (copy / name).unlink()
    with pytest.raises(ValueError, match=name):
        load(copy)


def test_students_and_other_classifiers_replace_each_other(copy, teacher, capsys):
    (copy / "shorttune_serving" / "__pycache__").mkdir()
    (copy / "model.onnx").write_bytes(b"damaged")
    save_topic_student(copy)
    assert "Replaced the student" in capsys.readouterr().err
    save_classifier(tuner.load_classifier(teacher), copy)
    assert sorted(path.name for path in copy.iterdir()) == sorted(path.name for path in teacher.iterdir())
    assert tuner.load_classifier(save_topic_student(copy)).predict(["goal"]).tolist() == ["sport"]


@pytest.mark.parametrize("name", ["Dockerfile", "serve.py", "notes.txt", "shorttune_serving/mine.py"])
def test_saving_loses_no_work_of_the_users(copy, name):
    (copy / name).write_text("mine")
    with pytest.raises(ValueError, match=rf"{name}.* would be lost"):
        save_topic_student(copy)
    assert (copy / name).read_text() == "mine"


def test_a_dockerfile_beside_another_classifier_is_the_users(teacher, tmp_path):
    folder = shutil.copytree(teacher, tmp_path / "copy")
    (folder / "Dockerfile").write_text("mine")
    with pytest.raises(ValueError, match="'Dockerfile', which is no part"):
        save_topic_student(folder)


def test_a_student_that_cannot_answer_replaces_nothing(copy):
    before = (copy / "classifier.json").read_bytes()
    with pytest.raises(ValueError, match="shape"):
        save_topic_student(copy, model=summing_graph(np.ones((99, 2))))
    assert (copy / "classifier.json").read_bytes() == before
    assert [path.name for path in copy.parent.iterdir()] == ["copy"]
