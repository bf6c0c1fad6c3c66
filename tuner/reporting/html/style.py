"""What the report's figures share."""

import html
import json
from typing import Any

import plotly.graph_objects as go

__all__ = ["BLUES", "COLOURS", "GREY", "as_json", "literal"]

COLOURS = ("#0b6bb5", "#d1600a", "#0a8f68", "#a8508a")  # told apart under colour blindness too
GREY = "#78828e"
BLUES = ((0, "#f4f8fc"), (1, COLOURS[0]))

_AXIS = {"gridcolor": "#e9edf1", "zeroline": False, "automargin": True, "title": {"standoff": 8, "font": {"size": 12}}}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1d2530"},
        "margin": {"l": 10, "r": 16, "t": 10, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def literal(value: object) -> str:
    """Escape a label, in which Plotly would otherwise read tags and links."""
    return html.escape(str(value), quote=False)


def as_json(figure: go.Figure, height: int) -> dict[str, Any]:
    """The figure in the report's look, as JSON values. Its title and width come from the page."""
    figure.update_layout(title=None, width=None, height=height)
    figure.layout.template = _TEMPLATE
    return dict(json.loads(figure.to_json()))
