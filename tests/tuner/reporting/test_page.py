import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from scipy import stats

from tuner.reporting.html.page import render_report

QUIET_CHROMIUM = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


class Page(HTMLParser):
    """A page's tags, figures and visible text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.figures, self.texts = [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.figures += [json.loads(value) for name, value in attrs if name == "data-figure"]

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.texts.append(data)


def test_leaders_are_complete_trials_with_their_seeds_and_intervals(scripted):
    page = Page(render_report(scripted.search()))
    assert "stopped · 9 of 20 trials" in page.text and "leader so far is shine-002" in page.text
    assert "shine 8 1 1 60.00 ± 10.00 70.00 ± 10.00 +10.00 [-14.84, +34.84]" in page.text
    assert "shine-003 1 the time budget ran out" in page.text
    assert "There are none yet" in page.text
    leaders = page.figures[0]
    assert leaders["layout"]["yaxis"]["ticktext"][:2] == ["shine-002", "shine default"]
    seeds, mean = leaders["data"][:2]
    assert seeds["x"] == pytest.approx([60, 80, 70])
    assert mean["x"][0] + mean["error_x"]["array"][0] == pytest.approx(
        stats.ttest_1samp([60, 80, 70], 0).confidence_interval().high
    )


def test_no_interval_passes_what_is_possible(scripted, monkeypatch):
    monkeypatch.setattr("tuner.reporting.html.leaders._seed_interval", lambda scores: 1.5)
    page = Page(render_report(scripted.search()))
    mean = page.figures[0]["data"][1]
    assert (*mean["error_x"]["arrayminus"], *mean["error_x"]["array"]) == pytest.approx((70, 30))
    assert "[-100.00, +100.00]" in page.text
    band = page.figures[2]["data"][0]["y"]
    assert 0 <= min(band) < max(band) <= 100


@pytest.mark.parametrize(("metric", "best"), [("accuracy", [60, 70, 70]), ("log_loss", [0.6, 0.6, 1 / 3])])
def test_the_best_score_over_time_follows_the_metric(scripted, metric, best):
    line = Page(render_report(scripted.search(slice(5), metric))).figures[1]["data"][0]
    assert line["y"][:3] == pytest.approx(best)
    assert line["x"][:3] == pytest.approx([1, 2, 10 / 3])


def test_a_slice_marks_a_pruned_trial_and_gives_its_paired_estimate(scripted):
    points = Page(render_report(scripted.search(slice(4)))).figures[3]["data"][-1]  # of the encoder
    assert [text[:9] for text in points["text"]] == ["shine-000", "shine-002", "shine-003"]
    assert points["marker"]["symbol"] == ["circle", "circle", "circle-open"]
    assert points["y"] == pytest.approx([60, 70, 100])


@pytest.mark.parametrize(("trials", "figures"), [(slice(0), 0), (slice(-1, None), 0), (slice(1), 2), (slice(1, 3), 2)])
def test_a_search_that_has_hardly_begun_has_a_report(scripted, trials, figures):
    page = Page(render_report(scripted.search(trials)))
    assert len(page.figures) == figures
    assert ("No trial has run all its seeds yet" in page.text) == (not figures)


def test_finals_are_those_of_this_search_and_say_what_they_changed(scripted):
    search = scripted.search(slice(3))
    config = search.config(search.leaders()[0])
    scripted.final(search, "best", config)
    changed = config.model_copy(update={"params": config.params | {"dropout": 0.125}})
    scripted.final(search, "changed", changed, ended=False)
    stranger = config.model_copy(update={"origin": config.origin.model_copy(update={"search_id": "other"})})
    scripted.final(search, "stranger", stranger)
    page = Page(render_report(search))
    assert page.text.count("Test scores of") == 2
    assert "shine-002, with dropout=0.125 This final has not ended: 0 of 1" in page.text
    assert "shine 66.67 ± 0.00 [30.00, 90.00]" in page.text and "shine, published 62.50 56.21" in page.text
    assert f"10 4 100.00 75.00 85.71 {scripted.link} 1 33.33 100.00 50.00 {scripted.markup} 1 – 0.00" in page.text
    assert page.figures[2]["data"][0]["z"] == [[75, 25, 0], [0, 100, 0], [0, 100, 0]]


def test_a_browser_draws_every_figure_and_shows_users_text_as_text(scripted, tmp_path, unavailable):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("needs chromium")
    search = scripted.search()
    scripted.final(search, "best", search.config(search.leaders()[0]))
    (path := tmp_path / "report.html").write_text(render_report(search), encoding="utf-8")
    flags = [*QUIET_CHROMIUM.split(), *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", path.as_uri()]
    page = Page(subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout)
    assert sum(attrs.get("class") == "cartesianlayer" for _, attrs in page.tags) == len(page.figures) == 6
    assert page.text.count(scripted.markup) == 3  # the notice, the class and the failure
    assert page.text.count(scripted.link) >= 5  # the class, on both axes too, and the choice in two plots
    assert not [tag for tag, attrs in page.tags if tag in ("img", "a") or {"src", "href"} & attrs.keys()]
