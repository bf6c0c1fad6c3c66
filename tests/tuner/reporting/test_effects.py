"""Whether the report tells what matters from what does not, on scores whose truth is known."""

from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import planted
from tuner.reporting.effects import find_effects, in_order
from tuner.reporting.html.parameters import family_section
from tuner.selection.space import Parameter

SPACE = {
    "rate": Parameter(low=1e-4, high=1, log=True),
    "idle": Parameter(low=0, high=1),
    "size": Parameter([200, 50, 100]),
    "switch": Parameter([True, False]),
    "weight": Parameter(low=0, high=1, when={"switch": [True]}),
}


def effects_of(truth, repeat=0, count=30, tie=lambda params: {}):
    """Of random configs, two in three of which stop after two seeds."""
    rng, trials = np.random.default_rng(repeat), []
    ease = rng.normal(0, 0.03, 10)
    ease -= ease.mean()  # the truth is the mean over these seeds
    for number in range(count):
        params = {"rate": 10 ** rng.uniform(-4, 0), "idle": rng.random(), "size": [200, 50, 100][rng.integers(3)]}
        params |= {"switch": True, "weight": rng.random()} if number % 2 else {"switch": False}
        params |= tie(params)
        scores = list(rng.normal(truth(params) + ease, 0.02)[: 2 if number % 3 else 10])
        record = {"scores": scores, "seeds": scores, "frozen": SimpleNamespace(params=params)}
        trials.append(SimpleNamespace(name=str(number), state="pruned", screened=False, **record))
    space = {"mine": {name: asdict(domain) for name, domain in SPACE.items()}}
    header = SimpleNamespace(space=space, protocol=SimpleNamespace(seeds=10))
    return find_effects(SimpleNamespace(header=header, ranked=list), "mine", trials)


def found(effects):
    return {name for name, effect in effects.items() if effect.found}


def test_where_all_trials_are_within_noise_an_effect_is_seldom_found():
    assert sum(bool(found(effects_of(lambda _: 0.7, repeat))) for repeat in range(60)) <= 3


def test_a_peak_is_found_where_it_is_beside_a_larger_effect_and_its_band_holds_the_truth():
    def peak(rate):
        return -0.02 * (np.log10(rate) + 2) ** 2

    held = []
    for repeat in range(20):
        effects = effects_of(lambda params: 0.6 + 0.2 * params["switch"] + peak(params["rate"]), repeat)
        assert found(effects) >= {"rate", "switch"}
        rate = effects["rate"]
        assert np.log10(rate.values[np.argmax(rate.fitted)]) == pytest.approx(-2, abs=0.4)
        held.extend(np.abs(rate.fitted - peak(np.array(rate.values)) - 0.7) <= rate.margin)
    assert 0.88 < np.mean(held) < 1


def test_a_parameter_is_not_credited_with_the_effect_of_its_condition():
    assert found(effects_of(lambda params: 0.6 + 0.2 * params["switch"])) == {"switch"}
    assert "weight" in found(effects_of(lambda params: 0.6 + 0.15 * params.get("weight", 0.5)))


def test_two_parameters_that_moved_together_share_the_doubt():
    effects = effects_of(lambda params: 0.6 + 0.1 * params["idle"], tie=lambda p: {"rate": 1e-4 ** (p["idle"] ** 1.02)})
    assert (found(effects), effects["rate"].rivals, effects["idle"].rivals) == (set(), ["idle"], ["rate"])


def test_few_trials_give_no_verdict():
    assert not any(effect.values or effect.found for effect in effects_of(lambda p: p["idle"], count=4).values())


def test_numbers_are_ordered_by_size():
    assert effects_of(lambda _: 0.7)["size"].values == [50, 100, 200]
    assert in_order([10, "auto", 2]) == [2, 10, "auto"]


@pytest.mark.usefixtures("without_hub")
def test_a_real_searchs_report_tells_a_planted_parameter_from_an_idle_one(tmp_path):
    search = planted.planted_search(tmp_path, planted.SHAPES["a slope of 10 points"], trials=30, repeat=0)
    section = family_section(search, planted.FAMILY, search.trials())
    verdicts = {name: verdict for name, _, _, verdict in section["params"]}
    assert verdicts["τ (temperature)"].startswith("matters: about")
    assert verdicts["ζ (ccl_weight)"].startswith("no effect found; it may be up to")
    figures = {name: figure for name, _, figure in section["effects"]}
    assert next(iter(figures)) == "τ (temperature)" and "η (icl_weight)" in figures
    assert figures["hidden_size"]["layout"]["xaxis"]["ticktext"] == ["32", "64", "128"]
