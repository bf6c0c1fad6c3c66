"""spaCy's own `.spacy` files. Their words are hashes, which only spaCy can turn back."""

from typing import BinaryIO

from graphs.data.reading.grids import Grid, Request, refusing
from graphs.support import InputError

__all__ = ["read_doc_bin"]


def read_doc_bin(stream: BinaryIO, request: Request) -> Grid:
    """Each document's text and `cats`."""
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise InputError(f"Reading {request.source} needs spaCy. Run: pip install spacy") from None

    with refusing((ValueError, KeyError), request.source, "DocBin of spaCy"):
        documents = DocBin().from_bytes(stream.read()).get_docs(Vocab())
    return Grid(["text", "cats"], ((each.text, each.cats) for each in documents), "spaCy's documents")
