"""Tables as Markdown or LaTeX. A user's text is never read as markup."""

import re
from collections.abc import Sequence

__all__ = ["Bold", "typeset"]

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


class Bold(str):
    """A cell that stands out."""


def typeset(form: str, title: str, cells: Sequence[Sequence[str]], notes: Sequence[str]) -> str:
    """The table as `markdown` or `latex`. The first row of `cells` is the header."""
    escape, bold = {"markdown": (_escape_markdown, "**%s**"), "latex": (_escape_latex, r"\textbf{%s}")}[form]
    escaped = [[bold % escape(cell) if isinstance(cell, Bold) else escape(cell) for cell in row] for row in cells]
    figures = len(cells[0]) - 1  # the columns that are aligned right
    if form == "markdown":
        header, *rows = (f"| {' | '.join(row)} |" for row in escaped)
        listed = [f"- {escape(note)}" for note in notes]
        return "\n".join([f"{escape(title)}:", "", header, "|---|" + "---:|" * figures, *rows, "", *listed, ""])
    header, *rows = (" & ".join(row) + r" \\" for row in escaped)
    lines = [
        r"\begin{table}  % needs \usepackage{booktabs}",
        r"\centering",
        rf"\caption{{{escape(' '.join([title + '.', *notes]))}}}",
        rf"\begin{{tabular}}{{l{'r' * figures}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", " ".join(text.split()))


def _escape_latex(text: str) -> str:
    escaped = " ".join(text.split()).translate(str.maketrans(_LATEX))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
