"""A student in real MLflow."""

import json
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations

import tuner
from tests.mock_student import mock_teacher, save_topic_student
from tuner.classifying.pyfunc import log_classifier
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace

FRAME = pd.DataFrame({"id": [1, 2, 3], "body": ["referee", "loan", None], "subject": ["goal", None, None]}, [7, 8, 9])
TEXTS = ["goal\nreferee", "loan", ""]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_topic_student(tmp_path_factory.mktemp("pyfunc") / "a", mock_teacher(text_column=["subject", "body"]))


@pytest.fixture(scope="module")
def logged(folder):
    client = Tracker(Workspace(folder.with_name("runs"))).client
    experiment = client.create_experiment("students", folder.with_name("artifacts").as_uri())
    run = client.create_run(experiment).info.run_id
    first = log_classifier(client, run, folder)
    assert log_classifier(client, run, folder).model_id == first.model_id
    return Path(first.artifact_location.removeprefix("file://"))


@pytest.fixture(scope="module")
def model(logged):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path])
        for name in ("tuner", "tuner.serving", "graphs", "model"):
            patch.setitem(sys.modules, name, None)
        return mlflow.pyfunc.load_model(str(logged))


def test_it_brings_only_light_code_and_requirements(logged):
    required = {line.partition("==")[0] for line in (logged / "requirements.txt").read_text().split()}
    assert required == {"mlflow", "numpy", "onnxruntime", "tokenizers"}
    assert [path.name for path in (logged / "code").iterdir()] == ["shorttune_serving"]


@pytest.mark.parametrize("texts", [TEXTS, np.array(TEXTS), pd.Series(TEXTS), FRAME, FRAME.to_dict("records"), []])
def test_it_answers_as_shorttune_does(model, folder, texts):
    asked = {"top": 2, "abstain": 0.1}
    expected = tuner.load_classifier(folder).answer(TEXTS[: len(texts)], **asked)
    assert model.predict(texts, params=asked).to_dict("list") == expected


def test_the_folder_itself_is_a_model_too(model, folder):
    pd.testing.assert_frame_equal(mlflow.pyfunc.load_model(str(folder)).predict(FRAME), model.predict(FRAME))
    assert model.predict(FRAME).index.tolist() == [7, 8, 9]


def test_mlflows_server_takes_each_form_of_request(model):
    records = FRAME.to_json(orient="records")
    for body in (
        f'{{"inputs": {json.dumps(TEXTS)}}}',
        f'{{"inputs": {records}}}',
        f'{{"dataframe_records": {records}}}',
    ):
        answer = json.loads(invocations(body, "application/json", model, None).response)
        assert [row["predicted_label"] for row in answer["predictions"]] == ["sport", "money", None]


@pytest.mark.parametrize(
    ("texts", "params", "words"),
    [
        ("goal", {}, "not one text"),
        (FRAME[["id", "body"]], {}, "'subject', 'body'"),
        (pd.Series([["a", "b"]]), {}, "flat list"),
        (TEXTS, {"explain": True}, "predict --explain"),
    ],
)
def test_what_it_cannot_answer_is_refused(model, texts, params, words):
    with pytest.raises(ValueError, match=words):
        model.predict(texts, params=params)
