"""A search and its finals as one HTML file that needs no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template
from plotly.offline import get_plotlyjs

from model.members import encoder_of
from tuner.reporting.final_table import against_fit
from tuner.reporting.html.finals import final_section, final_sections
from tuner.reporting.html.leaders import axis_title, overview
from tuner.reporting.html.parameters import family_section
from tuner.reporting.search_progress import count_seed_runs
from tuner.reporting.wording import command_line, duration, flags_for, spread
from tuner.store.evaluations import Evaluation
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["render_finals", "render_report"]


def render_report(search: Search) -> str:
    """The page for the search as it stands."""
    trials = search.trials()  # read once, so that the parts agree while a search runs
    blend = search.blends()[-1:]
    ranked = blend + search.ranked(trials)
    spent = sum(trial.state in ("complete", "pruned") for trial in trials if not trial.screened)
    stopped = any(trial.state == "running" for trial in trials) or spent < search.budget
    return _render(
        name=search.name,
        header=search.header,
        search=search,
        state="running" if search.journal.has_driver() else "stopped" if stopped else "done",
        spent=spent,
        seed_runs=count_seed_runs(trials),
        training=duration(sum(seed["seconds"] for trial in trials for seed in trial.seeds)),
        encoder_of=encoder_of,
        winner=ranked[0] if ranked else None,
        members=[
            (name, encoder_of(part["params"]), f"{part['weight']:.2f}")
            for each in blend
            for name, part in each.members.items()
        ],
        against_fit=search.against_fit and against_fit(search.against_fit).replace("`", ""),
        screen=_screen_rows(search, trials),
        time=_time_rows(trials),
        metric=axis_title(search.metric),
        overview=overview(search, trials),
        finals=final_sections(search, [*trials, *search.blends()]),
        next_commands=[
            command_line("export", "--name", search.name, "-o", "best.yaml"),
            command_line("final", "--config", "best.yaml", *flags_for(Path("runs"), search.plugins)),
        ],
        families=[family_section(search, family, trials) for family in search.families],
        ended_early={
            state: [(trial.name, len(trial.seeds), trial.reason) for trial in trials if trial.state == state]
            for state in ("failed", "pruned")
        },
    )


def render_finals(name: str, finals: Sequence[Evaluation]) -> str:
    """The page for finals that came from no search."""
    sections = [final_section(final, f"{final.header.config.model} ({final.name})") for final in finals]
    return _render(name=name, header=finals[-1].header, search=None, finals=sections)


def _screen_rows(search: Search, trials: Sequence[Trial]) -> list[Any]:
    """The screening trials, best first."""
    rows = []
    for trial in search.ranked(trial for trial in trials if trial.screened):
        result = spread(trial.mean, trial.std, search.metric)
        rows.append((trial.name, encoder_of(trial.params), trial.params.get("text_smoothing", ""), result))
    return rows


def _time_rows(trials: Sequence[Trial]) -> list[Any]:
    """For the screen and each family: its trials, seed runs, training time, and share of all that time."""
    parts: dict[str, list[Trial]] = {}
    for trial in trials:
        parts.setdefault("the screen" if trial.screened else trial.family, []).append(trial)
    seconds = {part: sum(seed["seconds"] for each in own for seed in each.seeds) for part, own in parts.items()}
    total = sum(seconds.values())
    return [
        (part, len(own), sum(len(each.seeds) for each in own), duration(seconds[part]), f"{seconds[part] / total:.0%}")
        for part, own in parts.items()
        if total
    ]


def _render(**values: Any) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template: Template = Template(
        source, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return template.render(**values, plotly=get_plotlyjs())
