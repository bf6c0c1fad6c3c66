import numpy as np

from benchmarks.portfolio.starts import Field, choose

# Sets by configs. The first two configs are alike, and the third suits only the last set.
ACCURACIES = np.array([[0.8, 0.79, 0.5], [0.8, 0.79, 0.5], [0.6, 0.6, 0.9]])


def test_a_second_start_is_one_that_helps_where_the_first_fails():
    assert choose(ACCURACIES, 3) == [0, 2, 1]


def test_a_set_that_is_left_out_has_no_say_in_its_starts():
    field = Field([{}, {}, {}], ACCURACIES)
    assert field.left_out(2).tolist() == [0.8, 0.8, 0.6]
    assert np.allclose(field.by_chance(2), [(0.8 + 0.8 + 0.79) / 3] * 2 + [0.8])
