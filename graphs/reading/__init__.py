"""Users' files in, corpora and tables out. Each format's library is imported when it is needed."""

from graphs.reading.corpora import corpus_from_frame, read_corpus
from graphs.reading.tables import Table, open_table
from graphs.reading.writing import write_table

__all__ = ["Table", "corpus_from_frame", "open_table", "read_corpus", "write_table"]
