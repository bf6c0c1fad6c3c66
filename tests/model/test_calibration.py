import numpy as np
import pytest
from scipy.special import softmax

from model.calibration import calibrated, fit_temperature


@pytest.mark.parametrize("sharpening", [0.02, 1.0, 4.0])
def test_the_temperature_undoes_over_and_underconfidence(sharpening):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(6000, 3))
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)  # a draw from softmax(scores)
    reported = softmax(sharpening * scores, axis=1).astype(np.float32)
    assert fit_temperature(np.split(reported, 3), np.split(labels, 3)) == pytest.approx(sharpening, rel=0.05)


@pytest.mark.parametrize("seeds", [1, 10])
def test_eight_right_answers_do_not_make_it_certain_however_often_they_are_repeated(seeds):
    labels = np.arange(8) % 2
    reported = np.where(np.eye(2)[labels], 0.6, 0.4).astype(np.float32)
    temperature = fit_temperature([reported] * seeds, [labels] * seeds)
    assert calibrated(reported, temperature).max(axis=1) == pytest.approx(9 / 10, abs=1e-3)


@pytest.mark.parametrize("temperature", [0.001, 1, 1000])
def test_calibration_keeps_the_label_and_survives_zeros(temperature):
    found = calibrated(np.array([[0.0, 1.0, 0.0], [0.2, 0.3, 0.5]]), temperature)
    assert found.argmax(axis=1).tolist() == [1, 2]
    assert found.sum(axis=1) == pytest.approx(1)
