import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.distilling.choosing import Measured, choose, front
from tuner.distilling.measuring import fidelity
from tuner.distilling.sampling import suggest
from tuner.distilling.settings import ladder
from tuner.store.distillations import Proposal


def student(ms, agreement, loss=0.0, held_out=1000):
    return Measured(f"{ms} ms", {}, agreement, loss, held_out, ms, 1000 / ms, 1)


LADDER = [student(0.1, 0.8, 0.1), student(2, 0.93, 0.01), student(5, 0.96, 0.005), student(9, 0.95, 0.005)]


def test_the_quickest_that_keeps_the_quality_unless_a_time_is_given():
    assert [choose(LADDER, max_ms).ms for max_ms in (None, 1, 3, 100)] == [2, 0.1, 2, 5]


def test_the_most_faithful_if_none_keeps_it_or_too_few_texts_were_held_out():
    assert choose([student(1, 0.7, 0.2), student(2, 0.8, 0.1)], None).ms == 2
    assert choose([student(1, 0.9, 0.0, held_out=10), student(2, 0.95, 0.0, held_out=10)], None).ms == 2


@given(st.lists(st.builds(student, st.integers(1, 5), st.integers(1, 5)), min_size=1))
def test_the_front_has_every_point_that_none_beats(students):
    points = {(each.ms, each.agreement) for each in students}
    unbeaten = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert [(each.ms, each.agreement) for each in front(students)] == sorted(unbeaten)


def test_differing_where_the_teacher_is_unsure_costs_little_and_losing_a_rare_class_much():
    unsure = np.array([[0.99, 0.01], [0.01, 0.99], [0.51, 0.49], [0.49, 0.51]])
    scores = fidelity(unsure[[0, 1, 3, 2]], unsure, False, False)
    assert scores == pytest.approx({"agreement": 0.5, "expected_loss": 0.01})
    rare = np.eye(2)[[0] * 99 + [1]]
    scores = fidelity(np.eye(2)[[0] * 100], rare, False, False)
    assert scores == pytest.approx({"agreement": 0.99, "expected_loss": 0.5}, abs=0.01)


def test_optuna_suggests_no_student_twice_and_leaves_a_branch_that_is_slow_and_bad():
    depths = {"good": 6, "bad": 12}

    def measured(settings):
        is_bad = settings.encoder == "bad"
        result = {"agreement": 0.1 if is_bad else 0.5 + (settings.layers or 0) / 20, "ms": 99 if is_bad else 1}
        return Proposal("", settings.model_dump(), True, result)

    students = list(map(measured, ladder(depths)))
    while len(students) < 35:
        students.append(measured(suggest(depths, students)))
    assert len({str(each.params) for each in students}) == 35
    assert sum(each.params["encoder"] == "bad" for each in students[-25:]) <= 5  # chance gives 10
