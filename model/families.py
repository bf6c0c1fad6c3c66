"""From a family's settings to its network."""

from typing import Any

import torch

from graphs.artifacts import Artifacts
from model.mi_delight import MiDelight
from model.network import Network
from model.propagate import Propagate
from model.settings import MiDelightSettings, PropagateSettings, Settings, ShineSettings
from model.shine import Shine
from model.single_gnn import SingleGnn

__all__ = ["build_network"]


def build_network(artifacts: Artifacts, settings: Settings, classes: int, device: torch.device) -> Network[Any]:
    """A network with fresh weights, on `device`."""
    match settings:
        case MiDelightSettings():
            return MiDelight(artifacts, settings, classes, device).to(device)
        case ShineSettings(document_layer="single_gnn"):
            return SingleGnn(artifacts, settings, classes, device).to(device)
        case ShineSettings():
            return Shine(artifacts, settings, classes, device).to(device)
        case PropagateSettings():
            return Propagate(artifacts, settings, classes, device).to(device)
    raise TypeError(f"No network is registered for {type(settings).__name__}.")
