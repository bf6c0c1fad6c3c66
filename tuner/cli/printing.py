"""Print the answers of `tuner.api` for people."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphs.support import say
from graphs.support.yaml_files import dump_yaml
from tuner.cli.classifier_tables import show_evaluation, show_fit
from tuner.reporting.ablation_table import render, show_ablation
from tuner.reporting.comparison_table import render_comparison, show_comparison
from tuner.reporting.final_table import final_notes, final_rows
from tuner.reporting.search_progress import leaders_table
from tuner.reporting.terminal import show, table
from tuner.reporting.wording import brief, command_line, flags_for, score

__all__ = ["print_answer"]


def print_answer(command: str, answer: Any, arguments: Mapping[str, Any]) -> None:  # noqa: C901  A case each.
    """Print what a command shows without --json."""
    workdir = Path(arguments.get("workdir", "runs"))
    match command:
        case "fit":
            show_fit(answer)
        case "evaluate":
            show_evaluation(answer)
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
            for notice in answer["notices"] if form == "csv" else ():  # it has no place for them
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


def _show_search(summary: Mapping[str, Any], workdir: Path) -> None:
    """Print each family's best config beside its default, and the next commands."""
    name, spent = summary["name"], summary["trials"]["complete"] + summary["trials"]["pruned"]
    show(
        f"Search {name}: {spent} of {summary['budget']} trials, {summary['seed_runs']} seed runs",
        "",
        leaders_table(summary),
    )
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
        show(
            "",
            table(header, rows) if rows else f"{family}: the default config is the best.",
            f"Encoder: {best['encoder']}",
        )
    if summary["unfinished"] and not summary["running"]:
        show("", f"{summary['unfinished']} trial(s) have seeds left. They go on when the search is run again.")
    if summary["problem"]:
        show("", summary["problem"])
    if winner := summary["winner"]:
        show(
            "",
            f"Winner: {winner}. Validation scores are optimistic, as they chose the configs. For test scores:",
            f"  {command_line('export', '--name', name, *flags_for(workdir), '-o', 'best.yaml')}",
            f"  {command_line('final', '--config', 'best.yaml', *flags_for(workdir, summary['plugins']))}",
        )


def _show_searches(summaries: list[dict[str, Any]], workdir: Path) -> None:
    """Print one line for each search."""
    rows = []
    for found in summaries:
        spent = found["trials"]["complete"] + found["trials"]["pruned"]
        best = score(found["best"][found["winner"]]["validation"]["mean"], found["metric"]) if found["winner"] else "-"
        state = "running" if found["running"] else "stopped" if spent < found["budget"] else "done"
        rows.append(
            (found["name"], found["dataset"], state, f"{spent}/{found['budget']}", found["winner"] or "-", best)
        )
    header = ("search", "dataset", "state", "trials", "winner", "validation score")
    show(table(header, rows) if rows else f"There is no search in {workdir}.")


def _show_search_plan(plan: dict[str, Any]) -> None:
    """Print what --dry-run found."""
    _show_statistics(plan["artifacts"])
    for family, parameters in plan["space"].items():
        show("", table((family, "values"), [(name, _domain(domain)) for name, domain in parameters.items()]))
    if plan["encoders"]:
        show("", f"It would first screen {', '.join(encoder['name'] for encoder in plan['encoders'])}.")
    show(
        "",
        f"Search {plan['name']} would run {plan['budget']} trials of up to {plan['protocol']['seeds']} seeds, each "
        f"with {plan['sizes']['train']:,} training and {plan['sizes']['validation']:,} validation texts.",
    )


def _domain(domain: dict[str, Any]) -> str:
    span = f"{domain['low']:g} to {domain['high']:g}{' (log)' if domain['log'] else ''}"
    conditions = "".join(f", if {name} in {values}" for name, values in (domain["when"] or {}).items())
    return (", ".join(map(str, domain["choices"])) if domain["choices"] else span) + conditions


def _show_final(summary: Mapping[str, Any]) -> None:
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


def _show_evaluation_plan(plan: Mapping[str, Any]) -> None:
    """Print what --dry-run found."""
    _show_statistics(plan["artifacts"])
    show(
        "",
        f"{plan['record']} would run {plan['seeds']} seeds of each of:",
        *(f"  {arm['name']}" for arm in plan["arms"]),
        *plan.get("notices", ()),
    )


def _show_statistics(statistics: dict[str, Any]) -> None:
    """Print the answer of `prepare`."""
    read = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in statistics["read"].items())
    rows = [
        (
            view["key"],
            *(f"{view[count]:,}" if count in view else "" for count in ("nodes", "edges")),
            *(f"{view[share]:.1%}" if share in view else "" for share in ("texts_covered", "nodes_with_vectors")),
            view["megabytes"],
        )
        for view in statistics["views"]
    ]
    show(
        "{dataset}: {texts:,} texts, {labelled:,} labelled; {words:,} words, {entities:,} entities, {tags} tags; "
        "fingerprint {fingerprint}".format_map(statistics),
        *([f"Read {read}"] if read else []),
        "",
        table(("class", "texts"), statistics["classes"].items()),
        "",
        table(("view", "nodes", "edges", "texts covered", "with a vector", "MB"), rows),
    )
