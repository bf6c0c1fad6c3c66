"""What the user asks of Ray."""

from pydantic import BaseModel, ConfigDict, Field

__all__ = ["Compute"]


class Compute(BaseModel):
    """Where runs go and what each one reserves. None leaves the choice to shorttune.

    Attributes:
        address: A running Ray cluster; None starts a private one on this machine.
        gpus_per_trial: A share of one GPU; 0 keeps runs on CPUs.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    address: str | None = None
    cpus_per_trial: float | None = Field(default=None, gt=0)
    gpus_per_trial: float | None = Field(default=None, ge=0, le=1)
    max_concurrent: int | None = Field(default=None, ge=1)
