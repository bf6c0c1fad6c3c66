"""Views without a family."""

from graphs.views.choice import SWITCHES, ViewChoice, taking


def choose_views(**params):
    """A config in which each of our views is optional."""
    return taking(ViewChoice, (), list(SWITCHES), params.get("text_vectors", "encoder"))(**params)
