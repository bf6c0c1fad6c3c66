"""What goes wrong on a GPU. Unless a test is marked `cuda`, it acts the GPU's part on a CPU."""

import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from graphs.resources.pretrained import load_encoder
from graphs.support import process
from graphs.support.process import allowing_gpu, best_device
from model import capture
from tests.mock_hub import tiny_encoder
from tests.support import made_up_rows, write_csv
from tuner.runtime import executor, tune_driver, worker
from tuner.runtime.slots import Compute, Slot, usable_memory

GIB = 2**30
CUBLAS = RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")


@pytest.fixture(autouse=True)
def _fresh(monkeypatch):
    monkeypatch.setattr(capture, "failed_captures", [])


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_card_that_this_torch_has_no_kernels_for_is_not_used(monkeypatch, capsys):
    monkeypatch.setattr(process, "_cuda_works", process._cuda_works.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", raising(RuntimeError("CUDA error: no kernel image is available")))
    assert best_device() == tune_driver._claim(Slot(1, 0.5, GIB)) == "cpu"
    assert "no kernel image" in capsys.readouterr().err


@pytest.fixture
def working_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(process, "_cuda_works", lambda: True)


def test_an_outer_refusal_of_the_gpu_stands(working_gpu):
    assert best_device() == "cuda"
    with allowing_gpu(False), allowing_gpu(True):
        assert best_device() == "cpu"


def test_no_gpu_keeps_every_command_on_files_off_the_gpu(cli, tmp_path, monkeypatch):
    encoder = tiny_encoder(tmp_path / "encoder", seed=7)
    news = write_csv(tmp_path / "news.csv", [*made_up_rows(6), ("tax and fever", "")])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(process, "_cuda_works", raising(LookupError("the GPU was tried")))
    training = ("--dataset", news, "--encoder", encoder)
    using = ("--classifier", tmp_path / "saved", "--input", news)
    commands = [("fit", *training, "--save", tmp_path / "saved"), ("suggest", *training), ("audit", *training)]
    for command in (*commands, ("predict", *using), ("evaluate", *using)):
        assert cli(*command, "--no-gpu").code == 0
    with pytest.raises(LookupError, match="the GPU was tried"):
        cli("predict", *using)


@pytest.mark.parametrize(("free", "reserved", "usable"), [(16, 0, 16), (6, 0, 6), (6, 0.5, 14), (12, 0.5, 16)])
def test_shares_divide_the_memory_that_no_other_program_holds(free, reserved, usable):
    assert usable_memory(free * GIB, 16 * GIB, reserved) == usable * GIB


def test_a_run_is_capped_at_its_share_of_the_free_memory(working_gpu, monkeypatch):
    caps = []
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=16 * GIB))
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", caps.append)
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda: None)
    for memory in (4 * GIB, 0):
        assert tune_driver._claim(Slot(1, 0.5, memory)) == "cuda"
    assert caps == [0.25, 0.5]


def test_the_driver_lets_go_of_its_encoders_before_memory_is_measured(tmp_path, monkeypatch):
    encoder = weakref.ref(load_encoder(str(tiny_encoder(tmp_path / "encoder"))))
    held = []
    monkeypatch.setattr(executor, "holds_gpu_memory", lambda: True)
    monkeypatch.setattr(executor, "ray_session", nullcontext)
    monkeypatch.setattr(executor, "choose_slot", lambda *_: held.append(encoder()) or Slot(1, 0))
    monkeypatch.setattr(tune_driver, "run_jobs", lambda *_: None)
    executor._OnRay(Compute(), nullcontext).run(SimpleNamespace(), SimpleNamespace(largest_bytes=0))
    assert held == [None]


def test_a_failed_allocation_of_cublas_is_a_lack_of_memory_and_no_failed_capture():
    assert "raise --gpus-per-trial" in worker._reason(CUBLAS, "cuda")
    with pytest.raises(RuntimeError, match="ALLOC_FAILED"):
        capture.checked(lambda: torch.zeros(1), raising(CUBLAS), [])


def test_a_capture_that_breaks_off_gives_back_the_stream_and_the_pool_and_is_not_tried_again(monkeypatch):
    streams = ["default"]
    calls = []

    class OnStream:
        def __init__(self, stream):
            self.stream = stream

        def __enter__(self):
            self.before = streams[-1]
            streams.append(self.stream)

        def __exit__(self, *_):
            streams.append(self.before)

    class Capturing(OnStream):
        """Like torch's, it stays on the stream if the capture cannot end."""

        def __init__(self, graph, pool=None, stream=None):
            super().__init__(stream)

        def __exit__(self, *_):
            if self.stream:
                raise RuntimeError("operation failed due to a previous error during capture")
            super().__exit__()

    stream = SimpleNamespace(wait_stream=lambda _: None)
    cuda = {"Stream": lambda: stream, "current_stream": lambda: stream, "stream": OnStream, "graph": Capturing}
    cuda |= {"graph_pool_handle": lambda: "pool", "current_device": lambda: 0}
    cuda |= {"CUDAGraph": lambda: SimpleNamespace(reset=lambda: None)}
    for name, stand_in in cuda.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    for name in ("_cuda_endAllocateToPool", "_cuda_releasePool"):
        monkeypatch.setattr(torch._C, name, lambda _, pool, name=name: calls.append((name, pool)), raising=False)
    monkeypatch.setattr(torch, "zeros", lambda *_, **__: None)

    assert not worker.is_spoilt()
    for _ in range(2):
        _, reason = capture.checked(lambda: torch.ones(1), capture.record_cuda_graph, [])
        assert "during capture" in reason
    assert streams[-1] == "default"
    assert calls == [("_cuda_endAllocateToPool", "pool"), ("_cuda_releasePool", "pool")]
    assert worker.is_spoilt()


@pytest.mark.cuda
def test_on_cuda_plain_kernels_go_on_after_a_capture_that_broke_off():
    values = torch.ones(4, device="cuda")
    stream = torch.cuda.current_stream()

    def step():
        return values * values.sum().item()  # reading a value back cannot be recorded

    chosen, reason = capture.checked(step, capture.record_cuda_graph, [])
    assert chosen is step and reason
    assert torch.cuda.current_stream() == stream
    assert torch.rand(4, device="cuda").max() < 1
    process.release_gpu_memory()
    before = torch.cuda.memory_reserved()
    torch.empty(2**28, dtype=torch.uint8, device="cuda")
    process.release_gpu_memory()
    assert torch.cuda.memory_reserved() == before
