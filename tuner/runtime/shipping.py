"""A classifier on its way to Ray's workers, which may share no disk with the driver."""

import os
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray

from graphs.support import RunError, digest, path_digest
from graphs.support.scratch import remove_shared_folder, shared_folder, temporary_folder
from model.registry import Plugin, loaded_plugins
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import is_part
from tuner.experiment.provenance import training_code
from tuner.runtime.session import restore_home

__all__ = ["Shipment", "encoder_places"]

_POLL_SECONDS = 0.2
_RECALL_SECONDS = 10
_ANSWERING_PACKAGES = ("classifying", "serving")
_loaded: dict[str, Classifier] = {}  # in a worker, by the name of its shipment
_held = ExitStack()  # and their folders, from which a classifier may read again


@dataclass(frozen=True)
class Shipment:
    """Everything that a worker needs to load a classifier.

    Attributes:
        files: By its path in the folder, where each is in the object store.
        code: A digest of the driver's source.
        name: That of the `shared_folder` in which each node unpacks it.
    """

    files: Mapping[str, Any]
    plugins: Sequence[Plugin]
    code: str
    name: str = field(default_factory=lambda: secrets.token_hex(16))

    @classmethod
    def of(cls, classifier: Classifier, folder: Path) -> "Shipment":
        """Put the classifier's folder into the object store, with the encoders that it does not hold."""
        listed = {Path(name).parts[0] for name in classifier.manifest.files}
        parts = [path for path in folder.iterdir() if is_part(path) or path.name in listed]
        files = {name: ray.put(content) for part in parts for name, content in _contents(part, part.name)}
        lacking = {place: key for key, place in encoder_places(classifier).items() if not (folder / place).is_dir()}
        for place, key in lacking.items():
            with temporary_folder() as scratch:
                classifier.views[key].bundle(scratch)
                (encoder,) = scratch.glob("*/*")
                files |= {name: ray.put(content) for name, content in _contents(encoder, place)}
        return cls(files, loaded_plugins(), _answering_code())

    def load(self) -> Classifier:
        """Call this in a worker. It keeps the classifier, and ends when the node's folder is removed."""
        if self.name not in _loaded:
            restore_home()
            if _answering_code() != self.code:
                raise RunError(f"The worker on {ray.util.get_node_ip_address()} runs other shorttune code.")
            for plugin in self.plugins:
                plugin.load()
            folder = _held.enter_context(shared_folder(self.name, self._unpack))
            threading.Thread(target=_end_without, args=(folder,), daemon=True).start()
            _loaded[self.name] = load_classifier(folder)
        return _loaded[self.name]

    def recall(self) -> None:
        """Have each node remove its folder, which ends its workers."""
        remove = ray.remote(num_cpus=0, max_retries=0)(remove_shared_folder)
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        removals = [remove.options(label_selector={"ray.io/node-id": node}).remote(self.name) for node in nodes]
        ray.wait(removals, num_returns=len(removals), timeout=_RECALL_SECONDS)

    def _unpack(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(ray.get(content))


def encoder_places(classifier: Classifier) -> dict[str, str]:
    """By the key of each view that has a pretrained encoder, where the classifier's folder would hold that."""
    return {key: entry["encoder"] for key, entry in classifier.manifest.views.items() if "encoder" in entry}


def _answering_code() -> str:
    tuner = Path(__file__).parents[1]
    files = [path for package in _ANSWERING_PACKAGES for path in sorted((tuner / package).glob("*.py"))]
    return digest([training_code(), *map(path_digest, files)])


def _contents(part: Path, name: str) -> Iterator[tuple[str, bytes]]:
    for path in (part, *part.rglob("*")):
        if path.is_file():
            yield Path(name, path.relative_to(part)).as_posix(), path.read_bytes()


def _end_without(folder: Path) -> None:
    """Ray would keep an idle worker, with its memory and its GPU's, for as long as a notebook stays connected."""
    while folder.exists():
        time.sleep(_POLL_SECONDS)
    os._exit(0)
