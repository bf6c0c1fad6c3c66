import numpy as np
import pytest

from benchmarks.awkward.cases import Case, calibration_error
from benchmarks.awkward.results import measure_missing, tables


def test_too_sure_and_too_unsure_answers_do_not_cancel():
    confidence = np.array([1.0, 1.0, 0.5, 0.5])
    assert calibration_error(confidence, np.array([True, False, True, True])) == pytest.approx(0.5)


def test_a_stopped_run_measures_only_what_it_lacks_and_is_shown_beside_another(tmp_path):
    measured = []

    def measure(data, draw):
        measured.append(draw)
        if measured == [0, 1]:
            raise KeyboardInterrupt
        return {"recall": data + draw / 10}

    cases = [Case("rare", "trec", "95 to 5", draw, measure) for draw in range(3)]
    with pytest.raises(KeyboardInterrupt):
        measure_missing(cases, lambda _: 0.5, tmp_path / "now")
    measure_missing(cases, lambda _: 0.5, tmp_path / "now")
    assert measured == [0, 1, 1, 2]
    measure_missing(cases, lambda _: 0.1, tmp_path / "release")
    assert "| trec | 95 to 5 | 60.0 / 20.0 |" in tables(tmp_path)
