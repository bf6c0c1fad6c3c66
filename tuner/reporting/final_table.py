"""A final's summary as the rows and notes of a table."""

from collections.abc import Mapping
from typing import Any

from tuner.reporting.wording import score, spread, with_interval

__all__ = ["final_notes", "final_rows", "signed_interval"]

_VERDICTS = {"better": "beats", "tie": "ties with", "worse": "is worse than"}


def signed_interval(difference: Mapping[str, Any]) -> str:
    """A paired difference with its interval, in points."""
    low, high = difference["ci95"]
    return f"{100 * difference['mean']:+.2f} [{100 * low:+.2f}, {100 * high:+.2f}]"


def final_rows(summary: Mapping[str, Any]) -> list[tuple[str, str, str, str, str]]:
    """Name, accuracy, its interval, macro-F1 and our lead: for the config, then for each rival."""
    rows = [(summary["model"], *_scores(summary), "")]
    for name, rival in _rivals(summary).items():
        lead = rival["difference"]["accuracy"]
        rows.append((name, *_scores(rival), f"{signed_interval(lead)} {lead['verdict']}"))
    for family, published in summary["published"].items():
        rows.append((f"{family}, published", score(published["accuracy"]), "", score(published["macro_f1"]), ""))
    return rows


def final_notes(summary: Mapping[str, Any]) -> list[str]:
    """What to keep in mind when reading `final_rows`."""
    notes = ["Intervals cover seeds and texts. A lead whose interval holds 0 is a tie."]
    if encoders := summary.get("encoders"):  # format 1 did not note them
        notes.append(f"Encoder: {', '.join(encoders)}.")
    if rivals := _rivals(summary):
        name = max(rivals, key=lambda name: rivals[name]["accuracy"]["mean"])
        verdict = _VERDICTS[rivals[name]["difference"]["accuracy"]["verdict"]]
        notes.append(f"In accuracy this config {verdict} the best untuned result here ({name}).")
    if saved := summary.get("saved"):
        notes.append(
            f"The table describes models that each learnt from {summary['sizes']['train']:,} labels. The classifier "
            f"learns from {saved['labels']:,}. Trained as it is on {saved['estimated_with']:,}, a model has a test "
            f"accuracy of {with_interval(saved['estimate']['accuracy'])}."
        )
    if summary["published"]:
        notes.append("The papers used other splits and resources, and for MR, Snippets and TagMyNews more texts.")
    return [*notes, *summary["notices"]]


def _rivals(summary: Mapping[str, Any]) -> dict[str, Any]:
    default = {f"{summary['model']}, default config": summary["default"]} if summary["default"] else {}
    return default | dict(summary["baselines"])


def _scores(scores: Mapping[str, Any]) -> tuple[str, str, str]:
    accuracy, f1 = scores["accuracy"], scores["macro_f1"]
    low, high = accuracy["ci95"]
    return spread(accuracy["mean"], accuracy["std"]), f"[{score(low)}, {score(high)}]", spread(f1["mean"], f1["std"])
