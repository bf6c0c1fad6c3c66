"""Tables as Markdown or LaTeX. A user's text is never read as markup."""

import re
from collections.abc import Callable, Sequence

__all__ = ["Bold", "Cells", "latex", "markdown"]

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"$\dagger$",
    "±": r"$\pm$",
}

Cells = Sequence[Sequence[str]]


class Bold(str):
    """A cell that stands out."""


def markdown(title: str, cells: Cells, notes: Sequence[str]) -> str:
    """The first row of `cells` is the header."""

    def plain(text: str) -> str:
        return re.sub(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", " ".join(text.split()))

    header, *rows = ("| " + " | ".join(_marked(cell, plain, "**%s**") for cell in row) + " |" for row in cells)
    rule = "|---|" + "---:|" * (len(cells[0]) - 1)
    listed = [f"- {plain(note)}" for note in notes]
    return "\n".join([f"{plain(title)}:", "", header, rule, *rows, "", *listed, ""])


def latex(title: str, cells: Cells, notes: Sequence[str]) -> str:
    """Likewise, with the notes in the caption."""

    def plain(text: str) -> str:
        escaped = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)

    header, *rows = (" & ".join(_marked(cell, plain, r"\textbf{%s}") for cell in row) + r" \\" for row in cells)
    lines = [
        r"\begin{table}  % needs \usepackage{booktabs}",
        r"\centering",
        rf"\caption{{{plain(' '.join([title + '.', *notes]))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _marked(cell: str, plain: Callable[[str], str], bold: str) -> str:
    return bold % plain(cell) if isinstance(cell, Bold) else plain(cell)
