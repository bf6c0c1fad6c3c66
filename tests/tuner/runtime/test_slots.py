import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.support import InputError
from tuner.runtime import slots
from tuner.runtime.slots import Compute, Slot, choose_slot, gpu_fraction, require_fit, runs_to_request

GIB = 2**30
HEAD, T4 = {"CPU": 0}, {"CPU": 4, "GPU": 1}


@pytest.mark.parametrize(
    ("slot", "shape", "count"),
    [
        (Slot(1, 0.25), {"CPU": 8, "GPU": 1}, 4),
        (Slot(1, 0.3), {"CPU": 8, "GPU": 2}, 6),
        (Slot(2, 0.1), T4, 2),
        (Slot(0.1, 0), {"CPU": 0.3}, 3),
        (Slot(1, 0.5), {"CPU": 8}, 0),
    ],
)
def test_fractions_pack_per_device(slot, shape, count):
    assert slot.count_in(shape) == count


@pytest.mark.parametrize(
    ("artifact_gib", "gpu_gib", "fraction"),
    [(0.1, 15, 0.2), (1, 15, 0.5), (0.1, 80, 0.125), (0.1, 9, 0.3333), (9, 8, 1)],
)
def test_the_fraction_follows_the_artifacts_and_the_gpu(artifact_gib, gpu_gib, fraction):
    assert gpu_fraction(int(artifact_gib * GIB), gpu_gib * GIB) == fraction


@given(st.integers(0, 8 * GIB), st.integers(0, 8 * GIB), st.integers(GIB, 200 * GIB))
def test_more_data_never_gets_a_smaller_share_and_shares_fill_the_gpu(small, extra, gpu):
    fraction = gpu_fraction(small, gpu)
    assert fraction <= gpu_fraction(small + extra, gpu) <= 1
    assert 0.999 < fraction * Slot(1, fraction).count_in({"CPU": 99, "GPU": 1}) <= 1


def test_a_slot_must_fit_on_one_node():
    with pytest.raises(InputError, match=r"needs 8 CPU and 0\.5 GPU.*16 CPUs with 0 GPUs; 4 CPUs with 1 GPUs"):
        require_fit(Slot(8, 0.5), [T4, {"CPU": 16}])
    with pytest.raises(InputError, match="Ray cannot reserve"):
        require_fit(Slot(1, 0.00001), [T4])


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """Describe a `ray up` cluster that this machine could not hold. tests/faults has real ones."""

    def describe(live, workers, most):
        kinds = f"{{head: {{max_workers: 0}}, worker: {{max_workers: {most}, resources: {workers}}}}}"
        (tmp_path / "ray_bootstrap_config.yaml").write_text(f"available_node_types: {kinds}")
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setattr(slots, "is_private", lambda: False)
        monkeypatch.setattr(slots, "live_shapes", lambda: live)
        monkeypatch.setattr(slots, "_gpu_memory", lambda: 15 * GIB)

    return describe


@pytest.mark.parametrize(
    ("asked", "slot"),
    [
        ({}, Slot(1, 0.25, 15 * GIB // 4)),  # the memory holds five runs, but the CPUs only four
        ({"cpus_per_trial": 0.5}, Slot(0.5, 0.2, 3 * GIB)),
        ({"gpus_per_trial": 0.5}, Slot(1, 0.5, 15 * GIB // 2)),
        ({"gpus_per_trial": 0}, Slot(1, 0)),
    ],
)
def test_gpus_that_are_scaled_to_zero_are_asked_for(cluster, asked, slot):
    cluster([HEAD], T4, most=4)
    assert choose_slot(Compute(**asked), GIB // 10) == slot


def test_own_machines_may_have_anything_until_they_have_joined(cluster, capsys):
    cluster([{"CPU": 2}], {}, most=1)
    assert choose_slot(Compute(cpus_per_trial=8), 0) == Slot(8, 0)
    assert "have not joined yet" in capsys.readouterr().err
    cluster([{"CPU": 2}, {"CPU": 4}], {}, most=1)
    with pytest.raises(InputError, match="No node can run"):
        choose_slot(Compute(cpus_per_trial=8), 0)


@pytest.mark.parametrize(("workers", "runs"), [(0, 1), (1, 8), (2, 16), (3, 16), (4, 17)])
def test_a_cluster_is_asked_to_double_up_to_its_limit(cluster, workers, runs):
    cluster([HEAD, *[T4] * workers], T4, most=4)
    assert runs_to_request(Slot(1, 0.25)) == runs


def test_a_local_run_on_a_head_ignores_the_clusters_workers(ray_cluster, monkeypatch, tmp_path):
    kinds = "available_node_types: {big: {max_workers: 1, resources: {CPU: 9999}}}"
    (tmp_path / "ray_bootstrap_config.yaml").write_text(kinds)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="No node can run"):
        choose_slot(Compute(cpus_per_trial=9999), 0)
