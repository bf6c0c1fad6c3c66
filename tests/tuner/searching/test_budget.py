from types import SimpleNamespace

from tuner.searching.blend_choice import gains
from tuner.searching.budget import by_gain, pace, trials_to_start

FAMILIES = ["mi-delight", "shine", "propagate"]


def spent(*counts):
    return [
        SimpleNamespace(family=family, name=f"{family}-{number}", seeds=[{"seconds": seconds}])
        for family, count, seconds in zip(FAMILIES, counts, (10, 10, 1), strict=True)
        for number in range(count)
    ]


def test_the_papers_families_get_ten_trials_whatever_they_gain():
    assert by_gain(FAMILIES, spent(10, 9, 4), {"propagate-3": 1.0}) == "shine"
    assert by_gain(FAMILIES, spent(10, 10, 4), {}) is None


def test_further_trials_go_to_the_most_gain_per_second():
    assert by_gain(FAMILIES, spent(10, 10, 4), {"shine-9": 0.05, "propagate-1": 0.01}) == "propagate"
    assert by_gain(FAMILIES, spent(10, 10, 4), {"shine-9": 0.5, "propagate-1": 0.01}) == "shine"


def test_old_and_tiny_gains_buy_nothing_and_no_family_runs_for_ever():
    assert by_gain(FAMILIES, spent(10, 10, 30), {"shine-5": 0.5, "mi-delight-9": 0.001, "propagate-29": 0.5}) is None


def test_a_gain_belongs_to_the_newcomer_that_lowered_the_least_loss():
    history = [(0.9, "a", "a"), (0.8, "ab", "ab"), (0.85, "ac", "abc"), (0.75, "ad", "abcd"), (0.7, "ad", "abcde")]
    blends = [
        SimpleNamespace(
            seeds=[{"log_loss": loss}], frozen=SimpleNamespace(user_attrs={"members": kept, "candidates": of})
        )
        for loss, kept, of in history
    ]
    found = gains(SimpleNamespace(blends=lambda: blends))
    assert {name: round(gain, 3) for name, gain in found.items()} == {"b": 0.1, "c": 0.0, "d": 0.05}


def test_each_family_is_owed_the_rest_of_its_share():
    assert trials_to_start(FAMILIES, spent(1, 0, 5), None) == {"mi-delight": 9, "shine": 10}
    assert trials_to_start(FAMILIES, spent(1, 0, 2), 12) == {"mi-delight": 3, "shine": 4, "propagate": 2}
    assert trials_to_start(FAMILIES, spent(1, 0, 8), 12) == {"mi-delight": 1, "shine": 2}
    assert not trials_to_start(FAMILIES, spent(4, 4, 5), 12)


def test_a_first_seed_that_loads_an_encoder_does_not_make_its_family_too_slow():
    def trial(*seconds):
        return SimpleNamespace(seeds=[{"seconds": each} for each in seconds])

    assert [pace([trial(26)]), pace([trial(26, 7, 6, 8)])] == [0, 7]
