"""Write a figure in the format that its path names."""

from pathlib import Path
from typing import Any

from graphs.support import InputError, unknown_name
from graphs.support.outputs import output_path

__all__ = ["check_plot_format", "save_figure"]

_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_format(path: Path) -> None:
    """Refuse a suffix that names no format of figures."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {path}. {unknown_name('suffix', path.suffix, _SUFFIXES)}")


def save_figure(figure: Any, path: Path, *, set_aside: bool) -> None:
    """With `set_aside`, an edited file at that path is kept under another name."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with output_path(path, set_aside=set_aside) as scratch:
        figure.savefig(scratch, dpi=200, format=path.suffix[1:].lower())
