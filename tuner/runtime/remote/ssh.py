"""Commands and copies between this machine and a cluster's head. Paths there start at the user's home."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graphs.support import InputError, RunError, first_line
from graphs.support.access import denied

__all__ = ["Cluster", "UnreachableError"]

_PACKAGES = {"ssh": "openssh-client", "rsync": "rsync"}
_UNATTENDED = ("BatchMode=yes", "StrictHostKeyChecking=accept-new", "LogLevel=ERROR")
_TIMEOUTS = ("ConnectTimeout=30", "ServerAliveInterval=15")
_SSH_FAILED = 255
_FILES_VANISHED = 24  # rsync: a running job renamed a file during the copy


class UnreachableError(RunError):
    """A cluster was started and not taken down, but does not answer."""

    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(
            f"The cluster of {file} is up but cannot be reached: {cause}\n"
            "Any job there goes on; run the same command again once the connection is back. "
            f"Otherwise restart the cluster with `ray up {file}`, end it with `ray down {file}`, "
            "or add --local to run on this machine."
        )


@dataclass(frozen=True)
class Cluster:
    """The way to the head of the cluster that `file` describes. Its disk outlives `ray down` if it `keeps_disk`."""

    file: Path
    host: str
    user: str
    key: Path | None = None
    ssh_options: tuple[str, ...] = ()
    keeps_disk: bool = True

    def __str__(self) -> str:
        return f"the cluster of {self.file.name} ({self.user}@{self.host})"

    def run(self, command: Sequence[str]) -> subprocess.CompletedProcess[str]:
        """Run a command on the head. Its stdout is returned, and its stderr is this process's."""
        ssh = [*self._ssh(), "--", self.host, shlex.join(command)]
        done = subprocess.run(ssh, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        if done.returncode == _SSH_FAILED:
            raise UnreachableError(self.file, f"the connection to {self.host} failed.")
        return done

    def upload(self, sources: Sequence[Path | str], folder: str, *options: str) -> None:
        """Copy files and folders, given by absolute path, into a folder of the head."""
        umask = "umask 077 && " if denied() else ""  # what protects the data here, such as a group, is not there
        make_folder = f"--rsync-path={umask}mkdir -p {shlex.quote(folder)} && rsync"
        self._rsync(make_folder, "--copy-links", *options, *map(str, sources), f"{self.host}:{folder}/")

    def download(self, folder: str, target: Path, *options: str) -> None:
        """Copy what a folder of the head holds into `target`."""
        self._rsync(*options, f"{self.host}:{folder}/", str(target.absolute()))

    def _ssh(self) -> list[str]:
        # Without rsync a job could start, but its results could not be fetched.
        for program, package in _PACKAGES.items():
            if not shutil.which(program):
                remedy = f"Install it (on Debian or Ubuntu: `sudo apt install {package}`), or add --local."
                raise InputError(f"Using {self} needs `{program}`, which this machine lacks. {remedy}")
        options = (*self.ssh_options, *_UNATTENDED, *_TIMEOUTS)
        identity = ["-i", str(self.key), "-oIdentitiesOnly=yes"] if self.key else []
        return ["ssh", "-l", self.user, *identity, *(f"-o{option}" for option in options)]

    def _rsync(self, *arguments: str) -> None:
        rsync = ["rsync", "--recursive", "--times", "--compress", f"--rsh={shlex.join(self._ssh())}"]
        done = subprocess.run([*rsync, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        cause = first_line(done.stderr)
        if done.returncode == _SSH_FAILED or "connection unexpectedly closed" in done.stderr:
            raise UnreachableError(self.file, cause)
        if done.returncode not in (0, _FILES_VANISHED):
            raise RunError(f"A copy to or from {self} failed: {cause}\nMend that, then run the command again.")
