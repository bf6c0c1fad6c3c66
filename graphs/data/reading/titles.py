"""A title and a body, such as the subject and the message of a ticket. Either may hold all that matters."""

import re
from collections.abc import Mapping

__all__ = ["title_and_body"]

_TITLES = ("title", "headline", "heading", "subject", "betreff", "titel", "titre", "título", "asunto", "objet")
_SHORT_FORMS = ("short description", "summary")  # titles too, unless there is one of the above
_BODIES = (
    ("text",),
    ("body", "content", "message", "review", "tweet", "document", "sentence", "utterance", "texto", "texte"),
    ("description", "details", "abstract", "selftext", "nachricht", "beschreibung", "mensaje", "descripción"),
    ("comment", "comments"),
    ("question", "post", "feedback", "query", "snippet", "summary"),
)
# As in `ticket_subject`. A `product_title` is no part of the text, and a `label_text` would give the label away.
_OWNERS = ("ticket", "email", "mail", "message", "issue", "case", "post", "review", "question", "article", "news")
_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def title_and_body(columns: Mapping[int, str]) -> tuple[int, int] | None:
    """The positions of the two, if the names of these columns plainly tell them."""
    names = {at: _bare(name) for at, name in columns.items()}
    titles = _first_found(names, [(name,) for name in (*_TITLES, *_SHORT_FORMS)])
    bodies = _first_found({at: name for at, name in names.items() if at not in titles}, list(_BODIES))
    return (titles[0], bodies[0]) if len(titles) == len(bodies) == 1 else None


def _bare(name: str) -> str:
    words = _GAP.sub(" ", name).casefold().split()
    return words[1] if len(words) == 2 and words[0] in _OWNERS else " ".join(words)


def _first_found(names: Mapping[int, str], choices: list[tuple[str, ...]]) -> list[int]:
    matches = ([at for at, name in names.items() if name in choice] for choice in choices)
    return next(filter(None, matches), [])
