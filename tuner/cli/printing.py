"""Print the answers of `tuner.api` for people."""

import shlex
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphs.support import say
from graphs.support.yaml_files import dump_yaml
from tuner.reporting.ablation_table import render, show_ablation
from tuner.reporting.comparison_table import render_comparison, show_comparison
from tuner.reporting.final_table import METRIC_NAMES, SPLIT_SIZES, against_fit, final_notes, final_rows
from tuner.reporting.search_progress import leaders_table
from tuner.reporting.terminal import show, table
from tuner.reporting.wording import Summary, brief, command_line, flags_for, score, with_interval

__all__ = ["print_answer"]

_WEAKEST = 20
_MOST_FLIPPED = 10
_TEXT_WIDTH = 70


def print_answer(command: str, answer: Any, arguments: Mapping[str, Any]) -> None:  # noqa: C901  A case each.
    """Print what a command shows without --json."""
    workdir = Path(arguments.get("workdir", "runs"))
    match command:
        case "fit":
            _show_fit(answer)
        case "evaluate":
            _show_evaluation(answer)
            if "difference" in answer:
                _show_difference(answer)
        case "distill":
            _show_students(answer)
        case "prepare":
            _show_statistics(answer)
        case "search" if "dry_run" in arguments:
            _show_search_plan(answer)
        case "final" | "ablate" if "dry_run" in arguments:
            _show_evaluation_plan(answer)
        case "status" if "searches" in answer:
            _show_searches(answer["searches"], workdir)
        case "search" | "status":
            _show_search(answer, workdir)
        case "export" if arguments.get("output", "-") == "-" and "rows" not in answer:
            sys.stdout.write("---\n".join(map(dump_yaml, answer.get("configs", [answer]))))
        case "final":
            _show_final(answer)
        case "ablate" | "compare" if arguments.get("output", "-" if "format" in arguments else "") == "-":
            form = arguments.get("format", "markdown")
            sys.stdout.write((render if command == "ablate" else render_comparison)(answer, form))
            for notice in answer["notices"] if form == "csv" else ():  # a CSV file has no place for notices
                say(notice)
        case "ablate":
            show_ablation(answer)
        case "compare":
            show_comparison(answer)
        case "report":
            attached = ", and attached it to its MLflow run" if answer["mlflow_run"] else ""
            show(f"Wrote {answer['report']}{attached}.")
        case "pull":
            show("\n".join(answer["records"]) or "The cluster has no records yet.")


def _show_fit(summary: Summary) -> None:
    members = [
        (each["model"], each["encoder"], each["params"].get("text_smoothing", ""), f"{each['weight']:.2f}")
        for each in summary["members"]
    ]
    names = ", and the classes' names" if summary["class_names"] else ""
    data = "{labelled:,} labels among {texts:,} texts".format_map(summary)
    show(f"Learnt {len(summary['classes'])} classes from {data}{names}, in {summary['seconds']:.1f} s.")
    show("", table(("member", "encoder", "smoothing", "weight"), members), "")
    if summary["learnt_unlabelled"]:
        show("It went on to learn from the unlabelled texts. The estimate is from before that.")
    if summary["estimate"]:
        show(f"With each label held out: {_scores(summary['estimate'])}.")
        show("That holds for texts like the labelled ones.")
        _show_recall(summary)
    else:
        show("No class has two examples, so there is no estimate. `shorttune suggest` says what to label.")
    if summary["test"]:
        show(f"On the {summary['test']['rows']:,} texts that are marked as test: {_scores(summary['test'])}.")
    if summary.get("curve"):
        _show_curve(summary["curve"])
    if not summary["classifier"]:
        show("Nothing was saved. Add --save DIR.")


def _show_recall(summary: Summary) -> None:
    """Print what an accuracy can hide: the score without any learning, and the classes that are seldom found."""
    baseline = summary["baseline"]
    scores = f"accuracy {baseline['accuracy']:.1%}, macro-F1 {baseline['macro_f1']:.1%}"
    show(f"Always saying {baseline['label']!r}, the commonest label: {scores}.")
    recall = {name: share for name, share in summary["recall"].items() if share is not None}
    rows = [(name, summary["classes"][name], score(recall[name])) for name in sorted(recall, key=recall.__getitem__)]
    title = f"The {_WEAKEST} weakest of {len(rows)} classes; --json has all" if len(rows) > _WEAKEST else None
    show("", table(("class", "labels", "recall"), rows[:_WEAKEST], title), "")


def _show_curve(curve: list[Summary]) -> None:
    notes = [""] * (len(curve) - 2) + ["now", "forecast"]
    rows = [(f"{point['labels']:,}", with_interval(point), note) for point, note in zip(curve, notes, strict=True)]
    show("", table(("labels", "accuracy, with 95% interval", ""), rows), "")
    show("The forecast holds for further labels that are chosen as these were.")


def _show_evaluation(summary: Summary) -> None:
    """Print the scores, the weakest classes, the confusions, and accuracy against coverage."""
    f1 = {name: each["f1"] for name, each in summary["classes"].items() if each["f1"] is not None}
    rows = []
    for name in sorted(f1, key=f1.__getitem__)[:_WEAKEST]:
        scores = summary["classes"][name]
        shares = ("-" if scores[key] is None else score(scores[key]) for key in ("precision", "recall", "f1"))
        rows.append((name, scores["rows"], *shares))
    title = f"The {_WEAKEST} weakest of {len(f1)} classes; --json has all" if len(f1) > _WEAKEST else None
    show(f"On {summary['rows']:,} texts: {_scores(summary)}.")
    show("", table(("class", "texts", "precision", "recall", "F1"), rows, title))
    if summary["confusions"]:
        show("", table(("label", "taken for", "texts"), [list(each.values()) for each in summary["confusions"]]))
    coverage = [(row["min_confidence"], score(row["coverage"]), score(row["accuracy"])) for row in summary["coverage"]]
    show("", table(("--min-confidence", "answered", "accuracy"), coverage))


def _show_difference(summary: Summary) -> None:
    """Print what --against adds: the lead over it, the classes that changed most, and the first texts that flipped."""
    rows = []
    for metric, lead in summary["difference"].items():
        interval = (
            "[{:+.1f}, {:+.1f}]".format(*(100 * end for end in lead["ci95"])) if lead["ci95"] else "too few texts"
        )
        scores = (score(side[metric]["mean"]) for side in (summary, summary["against"]))
        name = METRIC_NAMES.get(metric, metric.replace("_f1", "-F1"))
        rows.append((name, *scores, f"{100 * lead['mean']:+.1f}", interval, lead["verdict"] if lead["ci95"] else ""))
    show("", table(("", "--classifier", "--against", "difference", "95% interval", ""), rows))
    changed = [(name, each) for name, each in summary["classes"].items() if each["fixed"] or each["broken"]]
    largest = sorted(changed, key=lambda pair: -abs(pair[1]["change"]))[:_WEAKEST]
    largest.sort(key=lambda pair: pair[1]["change"])
    classes = [(name, f"{100 * each['change']:+.1f}", each["fixed"], each["broken"]) for name, each in largest]
    title = f"The {_WEAKEST} largest of {len(changed)} changes; --json has all" if len(changed) > _WEAKEST else None
    if classes:
        show("", table(("class", "change of F1", "texts fixed", "broken"), classes, title))
    flipped = summary["flipped"]
    counts = "".join(f", {count:,} {change}" for change, count in Counter(each["change"] for each in flipped).items())
    show("", f"{len(flipped):,} text(s) flipped{counts}.")
    if flipped:
        keys = ("label", "predicted_label", "against_label")
        texts = [
            (" ".join(each["text"].split())[:_TEXT_WIDTH], *(_listed(each[key]) for key in keys))
            for each in flipped[:_MOST_FLIPPED]
        ]
        title = f"The first {_MOST_FLIPPED}; --json has all" if len(flipped) > _MOST_FLIPPED else None
        show("", table(("text", "label", "--classifier", "--against"), texts, title))


def _listed(labels: str | list[str]) -> str:
    return labels if isinstance(labels, str) else ", ".join(labels) or "(none)"


def _scores(scores: Summary) -> str:
    listed = ", ".join(f"{name} {with_interval(scores[key])}" for key, name in METRIC_NAMES.items() if key in scores)
    return f"{listed}, with 95% intervals"


def _show_students(summary: Summary) -> None:
    rows = [
        (
            each["name"],
            score(each["agreement"]),
            "yes" if each["keeps_quality"] else "no",
            f"{each['ms']:.2f}",
            f"{each['texts_per_second']:,.0f}",
            f"{each['megabytes']:.1f}",
        )
        for each in summary["students"]
    ]
    show(table(("student", "agreement", "keeps quality", "ms", "texts a second", "MB"), rows), "")
    show(f"Chosen: {summary['chosen']}. Times are on one thread; the plot is {summary['plot']}.", *summary["notices"])
    if folder := summary["classifier"]:
        install = shlex.join(["pip", "install", "-r", f"{folder}/requirements.txt"])
        serve = shlex.join(["python", f"{folder}/serve.py"])
        show(f"Saved it in {folder}. To serve it:", f"  {install}", f"  {serve}")
    else:
        show("Nothing was saved. Add --save DIR; the students are kept, so none is trained again.")


def _show_search(summary: Summary, workdir: Path) -> None:
    """Print each family's best config beside its default, and the next commands."""
    name = summary["name"]
    spent = summary["trials"]["complete"] + summary["trials"]["pruned"]
    show(f"Search {name}: {spent} of {summary['budget']} trials, {summary['seed_runs']} seed runs")
    show("", leaders_table(summary))
    for family, best in summary["best"].items():
        if "members" in best:
            parts = [(part["trial"], part["encoder"], f"{part['weight']:.2f}") for part in best["members"]]
            show("", table((family, "encoder", "weight"), parts))
            continue
        rows = [
            (key, brief(default), brief(best["params"].get(key, "")))
            for key, default in best["changed"].items()
            if key != "encoder_revision"
        ]
        header = (f"{family}-{best['trial']:03d}", "default", "best")
        show("", table(header, rows) if rows else f"{family}: the default config is the best.")
        show(f"Encoder: {best['encoder']}")
    if summary.get("against_fit"):
        show("", against_fit(summary["against_fit"]))
    if summary["unfinished"] and not summary["running"]:
        show("", f"{summary['unfinished']} trial(s) have seeds left. They go on when the search is run again.")
    if summary["problem"]:
        show("", summary["problem"])
    if winner := summary["winner"]:
        export = command_line("export", "--name", name, *flags_for(workdir), "-o", "best.yaml")
        final = command_line("final", "--config", "best.yaml", *flags_for(workdir, summary["plugins"]))
        show("", f"Winner: {winner}. Validation scores are optimistic, as they chose the configs. For test scores:")
        show(f"  {export}", f"  {final}")


def _show_searches(summaries: list[Summary], workdir: Path) -> None:
    rows = []
    for search in summaries:
        spent = search["trials"]["complete"] + search["trials"]["pruned"]
        winner = search["winner"]
        best = score(search["best"][winner]["validation"]["mean"], search["metric"]) if winner else "-"
        state = "running" if search["running"] else "stopped" if spent < search["budget"] else "done"
        rows.append((search["name"], search["dataset"], state, f"{spent}/{search['budget']}", winner or "-", best))
    header = ("search", "dataset", "state", "trials", "winner", "validation score")
    show(table(header, rows) if rows else f"There is no search in {workdir}.")


def _show_search_plan(plan: Summary) -> None:
    _show_statistics(plan["artifacts"])
    for family, parameters in plan["space"].items():
        show("", table((family, "values"), [(name, _domain(domain)) for name, domain in parameters.items()]))
    if plan["encoders"]:
        show("", f"It would first screen {', '.join(encoder['name'] for encoder in plan['encoders'])}.")
    trials = f"{plan['budget']} trials of up to {plan['protocol']['seeds']} seeds"
    sizes = "{train:,} training and {validation:,} validation texts".format_map(plan["sizes"])
    show("", f"Search {plan['name']} would run {trials}, each with {sizes}.")


def _domain(domain: Summary) -> str:
    span = f"{domain['low']:g} to {domain['high']:g}{' (log)' if domain['log'] else ''}"
    conditions = "".join(f", if {name} in {values}" for name, values in (domain["when"] or {}).items())
    return (", ".join(map(str, domain["choices"])) if domain["choices"] else span) + conditions


def _show_final(summary: Summary) -> None:
    """Print the test scores beside those of the default config, the baselines and the papers."""
    sizes = SPLIT_SIZES.format_map(summary["sizes"])
    show(f"Test scores on {summary['dataset']} in percent, over {len(summary['seeds'])} seeds of {sizes}", "")
    show(table(("", "accuracy", "95% interval", "macro-F1", "our lead in accuracy"), final_rows(summary)))
    show("", *final_notes(summary))


def _show_evaluation_plan(plan: Summary) -> None:
    _show_statistics(plan["artifacts"])
    show("", f"{plan['record']} would run {plan['seeds']} seeds of each of:")
    show(*(f"  {arm['name']}" for arm in plan["arms"]), *plan.get("notices", ()))


def _show_statistics(statistics: Summary) -> None:
    """Print the answer of `prepare`."""
    read = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in statistics["read"].items())
    rows = []
    for view in statistics["views"]:
        counts = (f"{view[count]:,}" if count in view else "" for count in ("nodes", "edges"))
        shares = (f"{view[share]:.1%}" if share in view else "" for share in ("texts_covered", "nodes_with_vectors"))
        rows.append((view["key"], *counts, *shares, view["megabytes"]))
    sizes = "{texts:,} texts, {labelled:,} labelled; {words:,} words, {entities:,} entities, {tags} tags"
    show(f"{statistics['dataset']}: {sizes.format_map(statistics)}; fingerprint {statistics['fingerprint']}")
    if read:
        show(f"Read {read}")
    show("", table(("class", "texts"), statistics["classes"].items()))
    show("", table(("view", "nodes", "edges", "texts covered", "with a vector", "MB"), rows))
