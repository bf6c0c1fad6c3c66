"""Start a private Ray that talks to nobody, or join a running one."""

import atexit
import gc
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from graphs.support import InputError, RunError, say
from graphs.support.process import environment
from graphs.support.scratch import temporary_folder
from tuner.internals import ray_notices_on_stderr, ray_on_loopback

__all__ = ["KEEP_MEMORY", "is_private", "ray_session", "restore_home"]

_CONNECT_SECONDS = 5
_START_ATTEMPTS = 4
_PRIVATE_NAMESPACE = "shorttune-private"
_USERS_HOME = "SHORTTUNE_USERS_HOME"
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # makes Ray take loopback for this node's address everywhere
}
# glibc would hand each large tensor back to the system, and fault its pages in again in the next step.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


@contextmanager
def ray_session(address: str | None, instead: str = "use --local") -> Iterator[None]:
    """Be connected to Ray, and say where. A Ray that the caller has started is used and left running.

    `instead` is what the user can do if the cluster cannot be joined.
    """
    with ray_notices_on_stderr(), _connection(address, instead):
        yield


@contextmanager
def _connection(address: str | None, instead: str) -> Iterator[None]:
    import ray

    if ray.is_initialized():
        say("Running on the Ray that this process is connected to.")
        yield
        return
    try:
        if address:
            _join(address, instead)
        else:
            _start_private()
        total = ray.cluster_resources()
        where = f"the Ray cluster at {ray.get_runtime_context().gcs_address}" if address else "this machine"
        say(f"Running on {where}: {total.get('CPU', 0):g} CPUs, {total.get('GPU', 0):g} GPUs.")
        yield
    finally:
        # Ray ends the process if another thread, such as the tracker's, frees a handle during the shutdown.
        gc.collect()
        ray.shutdown()


def is_private() -> bool:
    """Whether the connected Ray is one that `ray_session` started."""
    import ray

    return bool(ray.get_runtime_context().namespace == _PRIVATE_NAMESPACE)


def restore_home() -> None:
    """Call this in a worker. A private Ray starts it in a home of its own, where no path with `~` is found."""
    if _USERS_HOME in os.environ:
        os.environ["HOME"] = os.environ[_USERS_HOME]


def _start_private() -> None:
    """Try several times: on a busy machine Ray gives up on its own agent, after a wait that cannot be configured."""
    before = set(psutil.Process().children())
    for attempt in range(_START_ATTEMPTS):
        if attempt:
            say("Ray did not start in time. Trying again.")
        try:
            return _init_private()
        except BaseException as error:  # also Ctrl-C; for a timeout, Ray raises a plain Exception
            _end_ray(set(psutil.Process().children()) - before)
            if "timed out" not in str(error).lower():
                raise
    raise RunError(f"Ray did not start in {_START_ATTEMPTS} attempts. Try again when this machine is less busy.")


def _end_ray(children: set[psutil.Process]) -> None:
    """`ray.shutdown` does not know the processes of a start that failed or was interrupted."""
    import ray

    ray.shutdown()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            if any(word.startswith(str(Path(ray.__file__).parent)) for word in child.cmdline()):
                child.kill()


def _init_private() -> None:
    import ray
    from joblib import cpu_count

    # Ray's workers would run at nice 15, and starve beside any busy process.
    priority = {"RAY_worker_niceness": os.environ.get("RAY_worker_niceness", "0")}  # noqa: SIM112  Ray's spelling.
    private = {"HOME": str(_private_home()), "PYTHONUSERBASE": site.getuserbase()}
    private["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")  # for encoders
    private[_USERS_HOME] = str(Path.home())
    with environment(_QUIET | KEEP_MEMORY | private | priority), ray_on_loopback():
        ray.init(
            address="local",
            namespace=_PRIVATE_NAMESPACE,
            num_cpus=cpu_count(),  # unlike Ray's own count, it heeds `taskset` and Slurm
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            log_to_driver=False,
        )


@cache
def _private_home() -> Path:
    """Without this file in its home, a Ray head asks the cloud metadata addresses where it is.

    There is one per process, because Ray reads the token only once.
    """
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    home = until_exit.enter_context(temporary_folder())
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    token = Path(home, ".ray", "auth_token")
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex(32))
    return home


def _join(address: str, instead: str) -> None:
    import ray

    if "://" in address:
        raise InputError(
            f"The Ray address {address!r} is a client or dashboard address. Give the head's HOST:6379 from a "
            "machine of the cluster, or submit this command with `ray job submit`."
        )
    try:
        if address != "auto":
            # Ray itself would retry for minutes.
            parts = urlsplit(f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 6379), _CONNECT_SECONDS).close()
        ray.init(address=address, log_to_driver=False)
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        remedy = f"Check the address and its token, or {instead}."
        raise RunError(f"The Ray cluster at {address} cannot be joined: {error}\n{remedy}") from error
