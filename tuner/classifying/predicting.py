"""Tables in, the same tables with a label and a confidence out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.cells import is_blank
from graphs.data.reading.columns import Columns
from graphs.data.reading.grids import Row
from graphs.data.reading.tables import open_table
from graphs.data.writing import check_table_format, write_table
from graphs.support import InputError, check_output, say, stage
from model.registry import find_family
from tuner.classifying.manifest import families_in, read_manifest
from tuner.experiment.config import Dataset

if TYPE_CHECKING:
    from tuner.classifying.classifier import Classifier

__all__ = ["ADDED", "TextRows", "answers", "label_file", "unlabelled_rows"]

ADDED = ("predicted_label", "confidence")


@dataclass(frozen=True)
class TextRows:
    """Rows under their `columns`, each with its text."""

    columns: Sequence[str]
    rows: Iterable[tuple[Row, str]]

    @property
    def header(self) -> list[str]:
        """The columns and the two new ones, which are numbered if the input has their names already."""
        endings = ("" if number == 1 else f"_{number}" for number in count(1))
        ending = next(end for end in endings if not {name + end for name in ADDED} & set(self.columns))
        return [*self.columns, *(name + ending for name in ADDED)]

    def check(self, path: Path, inputs: Iterable[Path]) -> None:
        """Refuse a file that these rows could not be written to."""
        check_output(path, inputs)
        check_table_format(path, self.header)

    def write(self, classifier: "Classifier", path: Path | None) -> Counter[str]:
        """Label and write the rows batch by batch, and count the labels. None is standard output."""
        from tuner.classifying.classifier import BATCH

        counts: Counter[str] = Counter(dict.fromkeys(classifier.classes_, 0))

        def labelled() -> Iterator[Row]:
            waiting = iter(self.rows)
            while batch := list(islice(waiting, BATCH)):
                rows, texts = zip(*batch, strict=True)
                for row, (label, confidence) in zip(rows, answers(classifier, texts), strict=True):
                    counts[label] += 1
                    yield [*row, label, confidence]
                advance(len(batch))

        with stage("Labelling") as advance:
            write_table(path, self.header, labelled())
        return counts


def answers(classifier: "Classifier", texts: Iterable[str | None]) -> list[tuple[str, float]]:
    """The cells of `ADDED` for each text."""
    probabilities = classifier.predict_proba(texts)
    labels = classifier.classes_[probabilities.argmax(axis=1)]
    return list(zip(labels.tolist(), probabilities.max(axis=1).round(4).tolist(), strict=True))


def label_file(folder: Path, source: Path | None, output: Path | None, text_column: str | None) -> Counter[str]:
    """Label a file, or standard input for None. Everything is checked before the classifier is loaded."""
    manifest = read_manifest(folder)
    for family in families_in(manifest):
        find_family(family)
    wanted = Columns(text_column) if text_column else Columns(manifest.text_column, or_usual=True)
    with open_table(source, wanted) as table:
        rows = TextRows(table.columns, ((row, table.text(row)) for row in table.rows))
        if output:
            rows.check(output, [*([source] if source else []), *folder.iterdir()])
        from tuner.classifying.classifier import load_classifier

        counts = rows.write(load_classifier(folder), output)
    for notice in table.notices:
        say(notice)
    return counts


def unlabelled_rows(dataset: Dataset, corpus: Corpus) -> TextRows:
    """The corpus's unlabelled rows as its files have them, under the columns of all the files."""
    if not (corpus.labels == UNLABELLED).any() or not dataset.files():
        raise InputError(
            f"--predictions has nothing to label: {dataset.source} has no unlabelled rows of yours. "
            "Use --save, and then `shorttune predict` on your texts."
        )
    labels = iter(corpus.labels)
    columns: list[tuple[str, int]] = []
    found: list[tuple[dict[tuple[str, int], object], str]] = []
    wanted = Columns(dataset.text_column, dataset.label_column)
    for index, path in enumerate(dataset.files()):
        with open_table(path, wanted) as table:
            if index == 0:
                text_name = table.columns[table.text_index]
            names = [text_name if at == table.text_index else name for at, name in enumerate(table.columns)]
            keys = [(name, names[:at].count(name)) for at, name in enumerate(names)]  # names may repeat
            columns += [key for key in keys if key not in columns]
            for row in table.rows:
                text = table.text(row)
                if (text or not all(map(is_blank, row))) and next(labels) == UNLABELLED:
                    found.append((dict(zip(keys, row, strict=True)), text))
        wanted = Columns(dataset.text_column, or_usual=True)
    return TextRows([name for name, _ in columns], [([row.get(key) for key in columns], text) for row, text in found])
