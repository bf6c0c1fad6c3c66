"""Hosts in Linux namespaces, on a network of their own with no route out."""

import pwd
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
HOME = pwd.getpwuid(0).pw_dir
ADDRESSES = {"laptop": "10.77.0.1", "head": "10.77.0.2", "worker": "10.77.0.3", "other": "10.77.0.4"}

# Nothing is inherited: no proxy, credential, cache or RAY_ADDRESS.
ENVIRONMENT = {"HOME": HOME, "LANG": "C.UTF-8", "PATH": f"{sys.prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
DEFAULT_SIGNALS = ("env", "--default-signal")  # a test run in the background ignores SIGINT, and would pass that on
PATIENCE = 300  # seconds; only a failing test waits this long


class Host:
    """A machine with its own processes, home, /tmp, address and SSH server, and an empty checkout."""

    def __init__(self, name, unshare):
        self.name = name
        self.address = ADDRESSES[name]
        (self.init,) = psutil.Process(unshare.pid).children()

    def start(self, *command, **options):
        """Start a command in the host's checkout."""
        enter = ["nsenter", f"--target={self.init.pid}", "--mount", "--uts", "--ipc", "--net", "--pid"]
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | options
        return subprocess.Popen(
            [*enter, *DEFAULT_SIGNALS, f"--chdir={CHECKOUT}", *map(str, command)], env=ENVIRONMENT, text=True, **options
        )

    def run(self, *command, expect=0):
        return finish(self.start(*command), expect)

    def path(self, path):
        """The host's file, as the tests can reach it. Relative paths start at the host's checkout."""
        return Path(f"/proc/{self.init.pid}/root{CHECKOUT / path}")

    def power_off(self):
        self.init.parent().kill()  # unshare, which takes process 1 with it


def finish(process, expect=0):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    assert process.returncode == expect, f"{process.args}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.5)
    return result


@contextmanager
def namespaces(*arguments):
    """Hold namespaces open with a command that prints `ready` and ends when its input closes."""
    with subprocess.Popen(
        [*DEFAULT_SIGNALS, "unshare", "--net", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=ENVIRONMENT,
        text=True,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline() == "ready\n", "Namespaces need root, openssh-server and iproute2."
        yield process


@contextmanager
def network(names=("laptop", "head", "worker")):
    """Yield these hosts of ADDRESSES by name, joined by a bridge."""
    table = "\n".join(f"{address} {name}" for name, address in ADDRESSES.items())
    isolated = ["--pid", "--kill-child", "--mount-proc", "--uts", "--ipc"]
    boot = ["bash", Path(__file__).with_name("boot-host.sh")]
    with ExitStack() as stack:
        switch = stack.enter_context(namespaces("sh", "-c", "echo ready; exec cat"))

        def link(*arguments):
            enter = ["nsenter", f"--target={switch.pid}", "--net"]
            subprocess.run([*enter, "ip", "link", *arguments], env=ENVIRONMENT, check=True)

        link("add", "hub", "up", "type", "bridge")
        hosts = {}
        for name in names:
            process = namespaces(*isolated, *boot, name, CHECKOUT, sys.prefix, sys.base_prefix, table)
            host = hosts[name] = Host(name, stack.enter_context(process))
            link("add", name, "type", "veth", "peer", "name", "eth0", "netns", str(host.init.pid))
            link("set", "dev", name, "master", "hub", "up")
            host.run("ip", "address", "add", f"{host.address}/24", "dev", "eth0")
            host.run("ip", "link", "set", "eth0", "up")
        yield hosts
