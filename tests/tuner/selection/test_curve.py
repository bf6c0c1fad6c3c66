"""`fit --curve`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from graphs.data.reading.corpora import read_corpus
from tests.support import made_up_rows, write_csv
from tuner.selection.curve import learning_curve
from tuner.selection.forecast import Point, forecast

FIT = ("--dataset", "a.csv", "--encoder", "none")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_curve_ends_at_the_estimate_and_a_forecast_that_holds(cli):
    header = ("text", "label", "split")
    first = [(*row, "train") for row in made_up_rows(16)]
    second = made_up_rows(16, seed=1)
    test = [(*row, "test") for row in made_up_rows(100, seed=2)]
    write_csv(Path("a.csv"), [*first, *((text, "", "") for text, _ in second), *test], header)
    summary = cli("fit", *FIT, "--curve", "--json").json
    *_, now, ahead = curve = summary["curve"]
    assert [(point["labels"], point["forecast"]) for point in curve] == [
        (6, False),
        (12, False),
        (24, False),
        (48, False),
        (96, True),
    ]
    assert now["mean"] == cli("fit", *FIT, "--json").json["estimate"]["accuracy"]["mean"] > curve[0]["mean"]
    assert Path(summary["plot"]).read_bytes().startswith(b"\x89PNG")
    assert "forecast" in cli("fit", *FIT, "--curve", "--plot", "a.svg").out and "<svg" in Path("a.svg").read_text()
    write_csv(Path("a.csv"), [*first, *((*row, "train") for row in second), *test], header)
    assert ahead["ci95"][0] < cli("fit", *FIT, "--json").json["test"]["accuracy"]["mean"] < ahead["ci95"][1]


def test_each_fit_has_every_class_and_sees_no_test_label_whatever_the_order_of_rows():
    rows = [(*row, "train") for row in [*made_up_rows(12), ("rain", "weather"), ("snow", "weather")]]
    rows += [(*row, "test") for row in made_up_rows(3, seed=1)]

    def parts(rows):
        seen = []

        def fit(part):
            train, test = part.train_and_test()
            assert part.marks(train).any(axis=0).all()
            seen.append(({part.texts[row] for row in train}, {part.texts[row] for row in test}))
            return {"test": {"accuracy": {"mean": 0.5, "ci95": [0.4, 0.6]}}}

        summary = {"estimate": {"accuracy": {"mean": 0.7, "ci95": [0.6, 0.8]}}, "class_names": {}}
        learning_curve(read_corpus(pd.DataFrame(rows, columns=["text", "label", "split"])), fit, summary)
        return seen

    assert len(parts(rows)) == 6 and parts(rows) == parts(rows[::-1])
    for train, test in parts(rows):
        assert not train & test and train | test == {text for text, _, split in rows if split == "train"}


def test_several_labels_have_a_curve_too(cli):
    write_csv(
        Path("a.csv"), [(text, f"[{label}, news]" if "report" in text else [label]) for text, label in made_up_rows(16)]
    )
    assert len(cli("fit", *FIT, "--curve", "--json").json["curve"]) == 5


def test_too_few_labels_have_no_curve_and_are_still_fitted(cli):
    write_csv(Path("a.csv"), made_up_rows(1))
    result = cli("fit", *FIT, "--curve", "--save", "saved", "--json")
    assert (result.json["curve"], result.json["plot"], "too few labels" in result.err) == ([], None, True)
    assert Path("saved").is_dir() and not Path("curve.png").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--plot a.png", "Add --curve"),
        ("--curve --plot a.gif", "Unknown suffix"),
        ("--curve --plot s/a.png --save s", "classifier alone"),
    ],
)
def test_a_bad_plot_is_refused_before_the_data_is_read(cli, words, message):
    result = cli("fit", *FIT, *words.split())
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize("step", [0.0, 0.2, 0.7])
def test_with_many_labels_the_forecast_follows_the_curve(step):
    odds = 0.5 + step * np.arange(5)
    curve = [Point(1000 * 2**at, expit(odds[at]), tuple(expit(odds[at] + np.array([-0.05, 0.05])))) for at in range(4)]
    assert forecast(curve, [2000] * 4).mean == pytest.approx(expit(odds[4]), abs=0.005)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=4), st.integers(2, 30))
def test_any_curve_gives_a_forecast_inside_its_interval(means, per_class):
    curve = [Point(2 * per_class * 2**at, mean, (0.8 * mean, 0.2 + 0.8 * mean)) for at, mean in enumerate(means)]
    ahead = forecast(curve, [curve[-1].labels // 2] * 2)
    assert 0 <= ahead.ci95[0] < ahead.mean < ahead.ci95[1] <= 1
