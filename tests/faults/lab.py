"""Real commands as processes of their own, on a small dataset."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import QUICK, made_up_rows, write_csv
from tuner.store.journal import Journal

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE = 400  # seconds; only a failing test waits this long
SEEDS = 4
# A seed takes about a fifth of a second, so a search is still running when its fault comes.
STEADY = QUICK | {"max_steps": 200, "patience": 1000, "dropout": {"low": 0.0, "high": 0.5}}


def wait_for(condition, what, interval=0.02):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(interval)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Command:
    """A process in a session of its own, by which all that it starts can be found, even as orphans."""

    def __init__(self, words, folder, env):
        self._log = folder / f"{secrets.token_hex(4)}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                # A shell that runs the tests in the background makes them ignore SIGINT.
                [str(word) for word in words],
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    def until(self, condition, what, interval=0.02):
        """Wait for something that must happen while the command runs."""

        def check():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"The command ended before {what}:\n{self.output}"
            return result

        return wait_for(check, what, interval)

    def until_it_says(self, words):
        self.until(lambda: words in self.output, f"the words {words!r}")

    def finish(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.output
        assert "Traceback" not in self.output, self.output
        return self.output

    def family(self):
        """The command and all that it started, as far as they live."""
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def kill_all(self):
        while family := self.family():
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


class Lab:
    """A folder with a dataset, a space, a home and a workdir. `close` ends all that was started in it."""

    def __init__(self, folder, scratch):
        self.folder, self.workdir, self.home = folder, folder / "runs", folder / "home"
        self.dataset, self.space = write_csv(folder / "news.csv", made_up_rows()), folder / "space.yaml"
        self.write_space()
        self.home.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | {
            "HOME": str(self.home),
            "PYTHONPATH": str(CHECKOUT),
            "CUDA_VISIBLE_DEVICES": "",
            "TMPDIR": scratch,
            "RAY_TMPDIR": scratch,
            "RAY_worker_niceness": "0",  # or other work on a busy machine starves the trials
        }
        del self.env["TUNER_EXECUTOR"]  # faults strike the real Ray
        self._commands = []

    def write_space(self, **changes):
        block = "".join(f"  {name}: {json.dumps(value)}\n" for name, value in (STEADY | changes).items())
        self.space.write_text(f"propagate:\n{block}")

    def start(self, *words, **env):
        self._commands.append(Command(words, self.folder, self.env | env))
        return self._commands[-1]

    def flags(self, trials, *more):
        """The usual ones, apart from those that are among `more`."""
        usual = {"--dataset": self.dataset, "--space": self.space, "--seeds": SEEDS, "--workdir": self.workdir}
        kept = [word for flag, value in usual.items() if flag not in more for word in (flag, value)]
        return (*kept, "--trials", trials, "--no-prune", *more)

    def search(self, trials, *flags, **env):
        return self.start(sys.executable, "-m", "tuner.search", *self.flags(trials, *flags), **env)

    def journal(self, name="news"):
        return Journal(self.workdir / name)

    def seeds(self, name="news"):
        """Every seed's report in the order of the journal's lines, each with the id of its `trial`."""
        return [
            report | {"trial": line["trial_id"]}
            for line in self.journal(name).read()
            for key, report in line.get("user_attr", {}).items()
            if key.startswith("seed ")
        ]

    def catch_mid_trial(self, driver, chosen=lambda seed: True):
        """Freeze a worker that has reported some of a trial's seeds and still owes others. Returns its last."""

        def catch():
            for seed in {seed["trial"]: seed for seed in self.seeds()}.values():
                if seed["seed"] == 0 and chosen(seed):
                    os.kill(seed["pid"], signal.SIGSTOP)
                    # One report may still be on its way, but no more than one.
                    if sum(other["trial"] == seed["trial"] for other in self.seeds()) < SEEDS - 1:
                        return seed
                    os.kill(seed["pid"], signal.SIGCONT)
            return None

        return driver.until(catch, "a trial was under way")

    def close(self):
        for command in reversed(self._commands):
            command.kill_all()
            print(command.process.args, command.output[-4000:], sep="\n")  # noqa: T201  Shown if a test fails.
