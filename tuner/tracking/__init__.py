"""MLflow's record, which is derived from the journals and can always be rebuilt from them."""

from tuner.tracking.tracker import Tracker, sync_workdir

__all__ = ["Tracker", "sync_workdir"]
