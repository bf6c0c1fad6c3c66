"""Views without a family."""

from pathlib import Path

from graphs.views.choice import SWITCHES, ViewChoice, taking

EXAMPLE_VIEW = Path(__file__).parents[2] / "examples" / "character_ngrams.py"


def choose_views(**params):
    """A config in which each of our views is optional."""
    return taking(ViewChoice, (), list(SWITCHES), params.get("text_vectors", "encoder"))(**params)
