"""The manual's links lead somewhere, and what it takes from the code is current."""

import re
from argparse import ArgumentParser
from pathlib import Path

import pytest

from scripts import parameter_table
from tuner.cli.flags import declare
from tuner.options import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ("benchmarks", "examples", "graphs", "model", "scripts", "search_spaces", "tests", "tuner")
SOURCES = [
    *ROOT.glob("*.yaml"),
    *(
        path
        for name in PACKAGES
        for path in (ROOT / name).rglob("*")
        if path.suffix in (".py", ".sh", ".yaml", ".html")
    ),
]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """Those that GitHub makes of its headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_of_a_page_exists(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert links
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_every_page_that_the_code_names_exists():
    named = {(path, link) for path in SOURCES for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text())}
    assert named
    assert {(path, link) for path, link in named if not leads_somewhere(link, PAGES[0])} == set()


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text(), re.MULTILINE))
    assert listed >= {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_in_the_prose_exists(page):
    known = {flag for command in COMMANDS for flag in declare(ArgumentParser(), command)}
    of_servers = {"--host", "--env-manager"}
    assert set(re.findall(r"(?<=[ `])--[a-z][a-z-]+", prose(page))) - known - of_servers == set()


def test_the_table_of_parameters_is_current():
    text = parameter_table.PAGE.read_text()
    assert parameter_table.filled(text) == text, "Run `python -m scripts.parameter_table`."
    edited = text.replace("| `dropout` | ", "| `dropout` | 9")
    assert parameter_table.filled(edited) == text != edited
