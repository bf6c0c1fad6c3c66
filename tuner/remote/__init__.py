"""Using a cluster that `ray up` started, from the checkout that started it."""

from tuner.remote.discovery import find_cluster, on_head
from tuner.remote.fetching import FOLLOW_SECONDS, fetch
from tuner.remote.launch import run_remotely
from tuner.remote.records import pull
from tuner.remote.ssh import Cluster, UnreachableError

__all__ = ["FOLLOW_SECONDS", "Cluster", "UnreachableError", "fetch", "find_cluster", "on_head", "pull", "run_remotely"]
