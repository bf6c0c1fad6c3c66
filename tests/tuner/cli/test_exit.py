"""What a command leaves on the terminal as its process ends."""

import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("triton"), reason="only torch for CUDA brings triton")
def test_triton_reports_no_leaks(tmp_path):
    program = "import triton; from tuner.cli import run_command; raise SystemExit(run_command('status', []))"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "leaked" in done.stderr) == (0, False)
