"""Rasa's training data, in YAML or in its earlier Markdown."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from graphs.data.reading.grids import Grid, Request, Row
from graphs.support import InputError, first_line

__all__ = ["MARKDOWN_INTENT", "read_rasa_markdown", "read_rasa_yaml"]

MARKDOWN_INTENT = re.compile(r"^##\s*intent:(.+)", re.MULTILINE)
_EXAMPLE = re.compile(r"^\s*[-*+]\s*(\S.*)", re.MULTILINE)
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\])")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_COLUMNS = ["text", "intent"]


def read_rasa_yaml(text: TextIO, request: Request) -> Grid:
    """The examples of each intent. Synonyms, regular expressions and lookup tables are no texts."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = YAML(typ="base").load(text.read())  # every value is a string, so an intent may be called `no`
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{request.source}, line {mark.line + 1}" if mark else request.source
        raise InputError(f"{place}: {getattr(error, 'problem', None) or first_line(error)}. Mend the YAML.") from None
    blocks = document.get("nlu") if isinstance(document, dict) else None
    if not isinstance(blocks, list):
        raise InputError(
            f"{request.source} has no list under `nlu`, as Rasa's examples have. Name nlu.yml, or a table."
        )
    intents = (block for block in blocks if isinstance(block, dict) and "intent" in block)
    rows = ((_plain(example), block["intent"]) for block in intents for example in _examples(block, request.source))
    return Grid(_COLUMNS, rows, "Rasa's examples")


def read_rasa_markdown(text: TextIO) -> Grid:
    """The items under each heading `## intent:NAME`."""

    def rows() -> Iterator[Row]:
        text.seek(0)
        for section in re.split(r"^(?=##)", _COMMENT.sub("", text.read()), flags=re.MULTILINE):
            if intent := MARKDOWN_INTENT.match(section):
                yield from ((_plain(example), intent[1].strip()) for example in _EXAMPLE.findall(section))

    return Grid(_COLUMNS, rows(), "Rasa's examples")


def _examples(block: dict[str, Any], source: str) -> list[str]:
    """A block of lines that start with a dash or, where examples have metadata, a list."""
    examples = block.get("examples", "")
    texts: list[Any]
    if isinstance(examples, str):
        texts = [line.strip().removeprefix("-") for line in examples.splitlines() if line.strip()[:1] not in ("", "#")]
    else:
        texts = [each.get("text") if isinstance(each, dict) else each for each in examples]
    if not all(isinstance(each, str) for each in texts):
        raise InputError(f"{source}: an example of {block['intent']!r} is no text. Write `examples: |` above them.")
    return texts


def _plain(example: str) -> str:
    """With [Paris](city) as Paris."""
    return _ENTITY.sub(r"\1", example).strip()
