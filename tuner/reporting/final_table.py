"""A final's summary as the rows and notes of a table."""

from tuner.reporting.wording import Summary, score, spread, with_interval

__all__ = [
    "METRIC_NAMES",
    "NO_INTERVAL",
    "SPLIT_SIZES",
    "against_fit",
    "final_notes",
    "final_rows",
    "signed_interval",
    "verdict_of",
]

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro-F1", "micro_f1": "micro-F1"}
SPLIT_SIZES = "{train:,} training, {validation:,} validation and {test:,} test texts"
NO_INTERVAL = "An interval needs two seeds or more and, for macro-F1, about six test texts in a typical class."
_VERDICTS = {"better": "beats", "tie": "ties with", "worse": "is worse than"}
_ONE_SEED = "One seed cannot show how much another would differ, so there are no intervals. Raise --seeds."


def signed_interval(difference: Summary) -> str:
    """A paired difference with its interval, in points."""
    if not difference["ci95"]:
        return f"{100 * difference['mean']:+.2f}"
    low, high = difference["ci95"]
    return f"{100 * difference['mean']:+.2f} [{100 * low:+.2f}, {100 * high:+.2f}]"


def verdict_of(difference: Summary) -> str:
    """A difference without an interval is no evidence of a tie, and is not shown as one."""
    return str(difference["verdict"]) if difference["ci95"] else "untested"


def against_fit(lead: Summary) -> str:
    """Whether a search was worth its time."""
    points = f"{signed_interval(lead)} points of {METRIC_NAMES[lead['metric']]}"
    verdict = {
        "better": "The search has gained.",
        "worse": "`fit` does better, in seconds.",
        "tie": "These labels cannot tell them apart; `final` compares them on test texts.",
        "untested": "That is untested.",
    }[verdict_of(lead)]
    return f"Against `fit` on the same labels: {points}. {verdict}"


def final_rows(summary: Summary) -> list[tuple[str, ...]]:
    """Name, accuracy, its interval, macro-F1 and our lead: for the config, then for each rival."""
    rows = [(summary["model"], *_scores(summary), "")]
    for name, rival in _rivals(summary).items():
        lead = rival["difference"]["accuracy"]
        rows.append((name, *_scores(rival), f"{signed_interval(lead)} {verdict_of(lead)}"))
    for family, published in summary["published"].items():
        rows.append((f"{family}, published", score(published["accuracy"]), "", score(published["macro_f1"]), ""))
    return rows


def final_notes(summary: Summary) -> list[str]:
    """What to keep in mind when reading `final_rows`."""
    is_tested = bool(summary["accuracy"]["ci95"])
    notes = ["Intervals cover seeds and texts. A lead whose interval holds 0 is a tie." if is_tested else _ONE_SEED]
    if encoders := summary.get("encoders"):
        notes.append(f"Encoder: {', '.join(encoders)}.")
    rivals = _rivals(summary)
    if rivals and is_tested:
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


def _rivals(summary: Summary) -> Summary:
    default = {f"{summary['model']}, default config": summary["default"]} if summary["default"] else {}
    return default | dict(summary["baselines"])


def _scores(scores: Summary) -> tuple[str, ...]:
    accuracy, f1 = scores["accuracy"], scores["macro_f1"]
    interval = "[{}, {}]".format(*map(score, accuracy["ci95"])) if accuracy["ci95"] else ""
    return spread(accuracy["mean"], accuracy["std"]), interval, spread(f1["mean"], f1["std"])
