"""Show a final's summary."""

from collections.abc import Mapping
from typing import Any

from tuner.preparing import show_statistics
from tuner.printing import score, show, spread, table

__all__ = ["final_notes", "final_rows", "show_final", "show_plan", "signed_interval"]


def signed_interval(difference: Mapping[str, Any]) -> str:
    """A paired difference with its interval, in points."""
    low, high = difference["ci95"]
    return f"{100 * difference['mean']:+.2f} [{100 * low:+.2f}, {100 * high:+.2f}]"


def final_rows(summary: Mapping[str, Any]) -> list[tuple[str, str, str, str, str]]:
    """Name, accuracy, its interval, macro-F1 and our lead: for the config, then for each rival."""
    model, default = summary["model"], summary["default"]
    rivals = ({f"{model}, default config": default} if default else {}) | summary["baselines"]
    rows = [(model, *_scores(summary), "")]
    for name, rival in rivals.items():
        lead = rival["difference"]["accuracy"]
        rows.append((name, *_scores(rival), f"{signed_interval(lead)} {lead['verdict']}"))
    for family, published in summary["published"].items():
        rows.append((f"{family}, published", score(published["accuracy"]), "", score(published["macro_f1"]), ""))
    return rows


def final_notes(summary: Mapping[str, Any]) -> list[str]:
    """What to keep in mind when reading `final_rows`."""
    notes = ["Intervals cover seeds and texts. A lead whose interval holds 0 is a tie."]
    if summary["default"] and summary["default"]["difference"]["accuracy"]["verdict"] != "better":
        notes.append("Tuning did not beat the default config.")
    if summary["published"]:
        notes.append("The papers used other splits and resources, and for MR, Snippets and TagMyNews more texts.")
    return [*notes, *summary["notices"]]


def show_final(summary: Mapping[str, Any]) -> None:
    """Print the test scores beside those of the default config, the baselines and the papers."""
    sizes = summary["sizes"]
    show(
        f"Test scores on {summary['dataset']} in percent, over {len(summary['seeds'])} seeds of "
        f"{sizes['train']:,} training, {sizes['validation']:,} validation and {sizes['test']:,} test texts",
        "",
        table(("", "accuracy", "95% interval", "macro-F1", "our lead in accuracy"), final_rows(summary)),
        "",
        *final_notes(summary),
    )


def show_plan(plan: Mapping[str, Any]) -> None:
    """Print what --dry-run found."""
    show_statistics(plan["artifacts"])
    show(
        "",
        f"{plan['record']} would run {plan['seeds']} seeds of each of:",
        *(f"  {arm['name']}" for arm in plan["arms"]),
    )


def _scores(scores: Mapping[str, Any]) -> tuple[str, str, str]:
    accuracy, f1 = scores["accuracy"], scores["macro_f1"]
    low, high = accuracy["ci95"]
    return spread(accuracy["mean"], accuracy["std"]), f"[{score(low)}, {score(high)}]", spread(f1["mean"], f1["std"])
