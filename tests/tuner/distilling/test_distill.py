"""`distill`, from a saved classifier to a folder."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer

import tuner
from tests.support import EXAMPLE_PLUGIN, ONE_WORKER, QUICK, TOPICS, made_up_rows, write_csv
from tuner import api
from tuner.distilling import work
from tuner.distilling.teaching import encoders_of
from tuner.serving.network import Network
from tuner.store.distillations import Distillation

NEW = [text for text, _ in made_up_rows(100, seed=9)]


def agreement(one, other, texts=NEW):
    answers = [tuner.load_classifier(folder).predict(texts).tolist() for folder in (one, other)]
    return np.mean([a == b for a, b in zip(*answers, strict=True)])


def record_of(distilled):
    return Distillation(distilled.folder / "runs" / distilled.summary["record"])


@pytest.fixture
def distill(tmp_path, without_mlflow, monkeypatch):
    """`distill(teacher, dataset)` saves in small/, and leaves MLflow out."""
    monkeypatch.setattr("tuner.api.distilling._log", lambda *_: None)
    where = {"workdir": tmp_path / "runs", "save": tmp_path / "small"}
    return lambda teacher, dataset, **options: api.distill(teacher, dataset, **(where | options))


def test_the_ladder_is_measured_and_its_choice_is_saved(distilled):
    students = {each["name"].rpartition(", ")[2]: each for each in distilled.summary["students"]}
    assert set(students) == {"byte n-grams", "token vectors", "4 tuned layers", "4 frozen layers"}
    assert all(each[key] > 0 for each in students.values() for key in ("ms", "texts_per_second", "megabytes"))
    (chosen,) = (each for each in students.values() if each["name"] == distilled.summary["chosen"])
    assert agreement(distilled.teacher, distilled.student) == pytest.approx(chosen["agreement"], abs=0.08)
    assert chosen["agreement"] > 0.8
    assert (distilled.student / "model.onnx").stat().st_size == round(chosen["megabytes"] * 1e6)
    assert (record_of(distilled).folder / "front.png").exists()


def test_no_students_answer_depends_on_the_other_texts_or_on_padding(distilled):
    record = record_of(distilled)
    texts = ["goal", *NEW[:20], " ".join(NEW[:3])]
    for student in record.students():
        exported = record.exported(student.name)
        tokenizer = Tokenizer.from_buffer(exported.tokenizer.tobytes())
        network = Network(exported.model.tobytes(), tokenizer)
        alone = np.concatenate([network.run([text]).logits for text in texts])
        np.testing.assert_allclose(network.run(texts).logits, alone, atol=1e-3)
        tokenizer.enable_padding()
        padded = tokenizer.encode_batch(texts)
        feed = {"input_ids": [each.ids for each in padded], "attention_mask": [each.attention_mask for each in padded]}
        np.testing.assert_allclose(network._session.run(["logits"], feed)[0], alone, atol=0.05)


def test_it_is_as_sure_as_its_teacher_and_abstains_as_seldom(distilled):
    teacher, student = (
        tuner.load_classifier(folder).answer(NEW, abstain=0.1) for folder in (distilled.teacher, distilled.student)
    )
    confidence = [np.mean([each for each in answers["confidence"] if each]) for answers in (teacher, student)]
    assert confidence[1] == pytest.approx(confidence[0], abs=0.06)
    refused = [answers["predicted_label"].count(None) / len(NEW) for answers in (teacher, student)]
    assert refused[1] == pytest.approx(refused[0], abs=0.08)


def test_neither_the_folder_nor_the_record_holds_a_text(distilled, plain):
    files = [path for folder in (distilled.student, record_of(distilled).folder) for path in folder.rglob("*")]
    content = b"".join(path.read_bytes() for path in files if path.is_file())
    assert not [text for text in plain.texts if text.encode() in content]


def test_mlflow_has_a_run_for_each_student_and_a_light_model(distilled):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{distilled.folder}/runs/mlflow.db")
    experiment = [client.get_experiment_by_name("news").experiment_id]
    logged = {run.info.run_name: run.data.metrics for run in client.search_runs(experiment, "tags.kind = 'student'")}
    for key in ("agreement", "ms"):
        expected = {each["name"]: each[key] for each in distilled.summary["students"]}
        assert {name: metrics[key] for name, metrics in logged.items()} == pytest.approx(expected)
    assert len(client.search_logged_models(experiment)) == 1
    (requirements,) = (distilled.folder / "runs").rglob("artifacts/requirements.txt")
    assert "onnxruntime" in requirements.read_text() and "torch" not in requirements.read_text()


def test_max_ms_chooses_again_and_trains_nothing(distilled, cli, monkeypatch):
    monkeypatch.setattr("tuner.distilling.plan.transfer_set", None)
    quickest, second, *_ = distilled.summary["students"]
    within = (quickest["ms"] + second["ms"]) / 2
    assert cli("distill", *distilled.flags, "--max-ms", within, "--json").json["chosen"] == quickest["name"]
    assert "Nothing was saved" in cli("distill", *distilled.flags).out
    refused = cli("distill", *distilled.flags, "--max-ms", quickest["ms"] / 2)
    assert refused.code == 2 and "Raise --max-ms" in refused.err


def test_a_damaged_student_is_trained_again_and_a_failed_one_stops_no_other(distilled, plain, distill, monkeypatch):
    def failing(shared, job, splits):
        if job.params["kind"] != "ngrams":
            raise MemoryError("pretend")
        return work.train_student(shared, job, splits)

    monkeypatch.setattr("tuner.distilling.plan.train_student", failing)
    first = distill(distilled.teacher, plain.dataset)
    assert [each["name"] for each in first["students"]] == ["byte n-grams"]
    (arrays,) = distilled.folder.joinpath(first["plot"]).parent.glob("*.npz")
    arrays.write_bytes(arrays.read_bytes()[:100])
    assert distill(distilled.teacher, plain.dataset)["students"][0]["agreement"] == first["students"][0]["agreement"]


@pytest.mark.usefixtures("on_ray")
def test_trials_run_on_tune_and_a_larger_number_extends_them(plain, cli, tmp_path):
    flags = ("--classifier", plain.teacher, "--dataset", plain.dataset, "--workdir", tmp_path, *ONE_WORKER, "--json")
    first = cli("distill", *flags, "--trials", 1, "--plot", tmp_path / "front.svg").json["students"]
    more = cli("distill", *flags, "--trials", 2).json["students"]
    assert {each["name"] for each in more} == {"byte n-grams", "trial 1: byte n-grams", "trial 2: byte n-grams"}
    assert {(each["name"], each["ms"]) for each in first} < {(each["name"], each["ms"]) for each in more}
    assert "<svg" in (tmp_path / "front.svg").read_text()


def test_a_few_dozen_labelled_rows_are_enough_and_it_says_what_it_cannot_show(tmp_path, distill):
    dataset = write_csv(tmp_path / "few.csv", made_up_rows(12))
    api.fit(dataset, encoder="none", save=tmp_path / "teacher")
    summary = distill(tmp_path / "teacher", dataset)
    assert "too few to show" in summary["notices"][0]
    assert agreement(tmp_path / "teacher", tmp_path / "small") > 0.7


def test_several_labels_and_several_columns_in_another_script(tmp_path, distill):
    def cyrillic(text):
        return text.translate({97 + letter: 0x430 + letter for letter in range(26)})

    words = {label: cyrillic(text).split() for label, text in TOPICS.items()}
    rng = np.random.default_rng(0)
    labels = [rng.choice(list(words), 2).tolist() for _ in range(400)]
    rows = [(*(" ".join(rng.choice(words[each], 3)) for each in pair), "|".join(sorted(set(pair)))) for pair in labels]
    dataset = write_csv(tmp_path / "tagged.csv", rows, ("one", "two", "tags"))
    how = {"text_column": ["one", "two"], "label_column": "tags", "multi_label": "|", "encoder": "none"}
    api.fit(dataset, **how, save=tmp_path / "teacher")
    distill(tmp_path / "teacher", dataset)
    student = tuner.load_classifier(tmp_path / "small")
    assert student.manifest.text_column == ["one", "two"]
    (labels,) = student.predict([cyrillic("goal team coach\nbank loan tax")])
    assert sorted(labels) == ["money", "sport"]


@pytest.mark.parametrize("model", ["shine", "nearest-centroid"])
def test_a_graph_network_or_a_plugin_can_teach(plain, tmp_path, distill, model):
    tuner.load_plugin(EXAMPLE_PLUGIN)
    params = QUICK if model == "shine" else {"encoder": "none"}
    api.fit(plain.dataset, models=[model], params=params, save=tmp_path / "teacher")
    distill(tmp_path / "teacher", plain.dataset)
    assert agreement(tmp_path / "teacher", tmp_path / "small") > 0.8


@pytest.mark.parametrize("model", ["shine", "finetune"])
def test_students_get_the_encoder_of_a_teacher_that_has_no_text_view(distilled, plain, tmp_path, model):
    params = (QUICK if model == "shine" else {"encoder_steps": 1}) | {"encoder": str(distilled.folder / "tiny")}
    how = {"model": model, "params": params, "seeds": 1, "workdir": tmp_path / "runs"}
    api.final(dataset=plain.dataset, **how, save=tmp_path / "teacher")
    (name,) = encoders_of(tuner.load_classifier(tmp_path / "teacher"))
    assert name.startswith("tiny")


@pytest.mark.parametrize("sample", ["format-1/classifiers/shine", "format-3/fitted", "format-5/student"])
def test_what_an_earlier_release_stored_or_a_student_can_teach(plain, tmp_path, distill, sample):
    teacher = Path(__file__).parents[2] / "released" / sample
    (student,) = distill(teacher, plain.dataset)["students"]
    assert agreement(teacher, tmp_path / "small") == pytest.approx(student["agreement"], abs=0.1)


def test_rows_that_are_marked_as_test_teach_nothing(plain, tmp_path, distill):
    rows = [(*row, "test" if place < 50 else "train") for place, row in enumerate(dict(made_up_rows(50)).items())]
    dataset = write_csv(tmp_path / "split.csv", rows, ("text", "label", "split"))
    assert distill(plain.teacher, dataset)["texts"] == len(rows) - 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": -1}, "--trials cannot be -1"),
        ({"max_ms": float("nan")}, "--max-ms cannot be nan"),
        ({"plot": "front.gif"}, "suffix"),
        ({"save": "teacher"}, "the teacher's own folder"),
        ({"save": "teacher/small"}, "the teacher's own folder"),
        ({}, "at least 10 different texts"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(plain, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(plain.teacher, "teacher")
    write_csv(tmp_path / "few.csv", made_up_rows(3))
    before = set(tmp_path.rglob("*"))
    with pytest.raises(ValueError, match=message):
        api.distill("teacher", "few.csv", **options)
    assert set(tmp_path.rglob("*")) == before
