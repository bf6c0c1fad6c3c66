from dataclasses import replace

import numpy as np

from model.members import Model
from model.registry import find_family, make_settings
from model.task import Labelled, Task
from model.trained import TrainedModel
from tests.model.support import CLASSES, random_artifacts, small


def test_members_answer_a_text_once_though_it_is_both_learnt_from_and_scored(monkeypatch):
    family, settings = find_family("ridge"), make_settings("ridge", {})
    artifacts = random_artifacts(small("shine", text_view=True), texts=300)
    task = Task(artifacts, CLASSES, Labelled(np.arange(12), np.arange(12) % CLASSES))
    model = replace(Model.parse("ridge", {}), learn_unlabelled=True)
    untaught = TrainedModel(model, [task], [family.fit(task, settings)])
    answered, predict = [], type(family).predict
    monkeypatch.setattr(type(family), "predict", lambda *given: answered.extend(given[-1]) or predict(*given))

    trained = untaught.self_trained()
    rows = np.random.default_rng(0).permutation(300)
    probabilities = trained.predict(rows)
    assert sorted(answered) == list(range(300))
    assert trained.head
    np.testing.assert_allclose(probabilities, replace(untaught, head=trained.head).predict(rows), atol=1e-5)
