"""A record whose journal is a plain list: a header, and then results, failures and notes that a result is discarded."""

from pathlib import Path
from typing import Any, ClassVar

from tuner.store.record import Header, Record, Result

__all__ = ["LineRecord"]


class LineRecord[H: Header](Record[H]):
    """Its header has one of the `_kinds`. Each config that it runs is an "arm", known by its name."""

    _kinds: ClassVar[tuple[str, ...]]

    def begin(self, header: H) -> None:
        self.journal.append([header.model_dump(mode="json")])

    def results(self, name: str) -> list[Result]:
        by_seed = {}
        for line in self.journal.read():
            if line.get("arm") == name:
                by_seed[line["seed"]] = line
            elif line.get("discarded") == name:
                by_seed.pop(line["seed"], None)
        return [by_seed[seed] for seed in sorted(by_seed)]

    def discard_damaged(self) -> list[Path]:
        """Forget the results whose predictions cannot be read, and return those files."""
        names = dict.fromkeys(line["arm"] for line in self.journal.read() if "arm" in line)
        lost = [(name, each["seed"]) for name in names for each in self.results(name) if self._read(name, each) is None]
        if lost:
            self.journal.append([{"discarded": name, "seed": seed} for name, seed in lost])
        return [self._arrays_path(name, seed) for name, seed in lost]

    def add_failure(self, name: str, reason: str) -> None:
        """Record that an arm could not run one of its seeds."""
        self.journal.append([{"failed": name, "reason": reason}])

    def last_failure(self, name: str) -> str | None:
        """Why an arm last failed, if it ever did."""
        return next((line["reason"] for line in self.journal.read()[::-1] if line.get("failed") == name), None)

    def stored_header(self) -> Any:
        return next((line for line in self.journal.read()[:1] if line.get("kind") in self._kinds), None)

    def _append(self, name: str, result: Result) -> None:
        self.journal.append([{"arm": name} | result])
