"""Write a student's folder, which stands alone and holds nothing of the corpus."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from graphs.support import path_digest, write_text
from graphs.text.scripts import corpus_scripts, vocabulary_scripts
from model.novelty import FEWEST_FOR_NOVELTY
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import replacing_classifier
from tuner.classifying.manifest import MANIFEST, Manifest
from tuner.classifying.signature import mlmodel
from tuner.classifying.standalone import write_server, write_tokenizer_config
from tuner.classifying.student import StudentClassifier
from tuner.serving.config import StudentConfig
from tuner.serving.network import Outputs
from tuner.serving.student import CONFIG, MODEL, TOKENIZER

__all__ = ["References", "save_student"]

_LEVELS = 1 - np.linspace(1, 0, 65) ** 2  # of the quantiles; closest near 1, where a classifier abstains
_MARGIN = 1e-6  # beyond the range of the graph's novelty


class References(NamedTuple):
    """What the student and the teacher make of the same texts, on which the student was not trained."""

    outputs: Outputs
    teacher_novelty: NDArray[np.floating[Any]]


def save_student(
    folder: Path,
    *,
    model: bytes,
    tokenizer: Tokenizer,
    teacher: Classifier,
    student: Mapping[str, Any],
    references: References | None,
    texts: Sequence[str],
    origin: Mapping[str, Any],
) -> None:
    """Write a student. Whenever this is stopped, the folder holds the classifier that was there or the new one.

    Args:
        student: Its name, parameters and measurements.
        references: Without them, or if the teacher cannot, it cannot abstain.
        texts: Those that it learnt from. Only their number and the names of their scripts are kept.
    """
    taught = teacher.manifest
    config = _config(teacher, references, {*corpus_scripts(texts), *vocabulary_scripts(tokenizer.get_vocab())})
    training_files = sorted({*taught.origin.get("files", ()), *origin.get("files", ())})
    with replacing_classifier(folder) as new:
        (new / MODEL).write_bytes(model)
        (new / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
        (new / CONFIG).write_text(config.to_json(), encoding="utf-8")
        (new / "MLmodel").write_text(mlmodel(), encoding="utf-8")
        write_tokenizer_config(new, tokenizer)
        write_server(new)
        written = sorted(filter(Path.is_file, new.rglob("*")))
        manifest = Manifest(
            model="student",
            params={},
            members=[],
            student=dict(student),
            novelty_references=config.novelty_references,
            classes=taught.classes,
            temperature=1,
            texts=len(texts),
            text_column=taught.text_column,
            label_column=taught.label_column,
            separator=taught.separator,
            none_applies=taught.none_applies,
            saved=str(date.today()),
            files={path.relative_to(new).as_posix(): path_digest(path) for path in written},
            origin={**origin, "teacher": taught.model, "files": training_files},
        )
        write_text(new / MANIFEST, manifest.sealed())
        StudentClassifier.load(new, manifest).predict(["A student that cannot answer replaces no classifier."])


def _config(teacher: Classifier, references: References | None, scripts: set[str]) -> StudentConfig:
    taught = teacher.manifest
    # A text that the student does not know is refused whatever its graph says.
    count = min(int(references.outputs.known.sum()), teacher.novelty_references) if references else 0
    if references and count >= FEWEST_FOR_NOVELTY:
        graph_novelty, teacher_novelty = _matched_quantiles(references)
    else:
        count = 0
        graph_novelty = teacher_novelty = [0.0, 1.0]
    columns = taught.text_column or []
    return StudentConfig(
        classes=list(taught.classes),
        multi_label=bool(taught.separator),
        label_counts=list(taught.classes.values()),
        none_applies=taught.none_applies,
        text_columns=[columns] if isinstance(columns, str) else columns,
        scripts=sorted(scripts),
        novelty_references=count,
        graph_novelty=graph_novelty,
        teacher_novelty=teacher_novelty,
    )


def _matched_quantiles(references: References) -> tuple[list[float], list[float]]:
    """A rising map under which the student abstains on as many of these texts as the teacher.

    A regression shrinks towards the mean, so the graph's own novelty would seldom pass a threshold. Ranking it among
    these texts would not do either: they have no labels, and many may be strangers that the teacher refuses.
    """
    known = references.outputs.known
    own = np.quantile(references.outputs.novelty[known].astype(np.float64), _LEVELS)
    taught = np.quantile(references.teacher_novelty[known], _LEVELS)
    # Texts that the graph cannot tell apart share the middle of their quantiles.
    knots, tied = np.unique(own, return_inverse=True)
    middles = [(_LEVELS[tied == at].min() + _LEVELS[tied == at].max()) / 2 for at in range(len(knots))]
    values = np.interp(middles, _LEVELS, taught).round(6)
    return [-_MARGIN, *knots.tolist(), 1 + _MARGIN], [0.0, *values.tolist(), 1.0]
