"""The parts of `make test-gpu` that its rehearsal on a CPU does not reach."""

from types import SimpleNamespace

import pytest

from benchmarks import gpu_check


def seed(pid, started, device="cuda", megabytes=100):
    return {"pid": pid, "started": started, "seconds": 1, "device": device, "peak_gpu_memory_mb": megabytes}


@pytest.mark.parametrize(
    ("seeds", "passed"),
    [
        ([seed(1, 0), seed(1, 0), seed(2, 1.5)], [True, True, True]),  # a pack of two lasts 2 s
        ([seed(1, 0), seed(2, 1.5)], [True, False, True]),
        ([seed(1, 0), seed(2, 0, device="cpu")], [False, True, True]),
        ([seed(1, 0), seed(2, 0, megabytes=300)], [True, True, False]),
    ],
)
def test_a_search_must_train_on_the_gpu_side_by_side_and_within_its_share(monkeypatch, tmp_path, seeds, passed):
    trials = [SimpleNamespace(state="complete", seeds=seeds)]
    monkeypatch.setattr(gpu_check, "command", lambda *_, **__: SimpleNamespace(seconds=1))
    monkeypatch.setattr(gpu_check, "Search", lambda _: SimpleNamespace(trials=lambda: trials))
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: SimpleNamespace(total_memory=2**30))
    assert [check.passed for check in gpu_check.shared_search(gpu_check._REAL, tmp_path)] == passed


def test_without_a_gpu_it_fails_and_does_not_pass_on_skipped_tests(monkeypatch):
    monkeypatch.setattr(gpu_check, "best_device", lambda: "cpu")
    monkeypatch.setattr("sys.argv", ["gpu_check"])
    with pytest.raises(SystemExit, match="finds no GPU"):
        gpu_check.main()
