"""What a classifier can be asked, and the columns that `predict` adds."""

from graphs.data.corpus import NONE_APPLIES
from graphs.support import InputError
from tuner.classifying.manifest import Manifest
from tuner.options import Answers
from tuner.serving.decisions import least_share, rank_names, references_needed

__all__ = ["check_abstaining", "check_answers", "column_names", "label_cell"]


def check_answers(asked: Answers, manifest: Manifest) -> None:
    """Refuse what this classifier cannot answer."""
    classes = len(manifest.classes)
    if asked.top is not None and not 1 <= asked.top <= classes:
        raise InputError(f"--top cannot be {asked.top}: it should lie between 1 and the {classes} classes.")
    if asked.abstain is not None and not 0 < asked.abstain < 1:
        raise InputError(
            f"--abstain cannot be {asked.abstain}: it should be a share above 0 and below 1, such as 0.05."
        )
    if asked.min_confidence is not None and not 0 <= asked.min_confidence <= 1:
        raise InputError(f"--min-confidence cannot be {asked.min_confidence}: it should lie between 0 and 1.")
    if asked.abstain and manifest.student:
        _check_student_abstaining(asked.abstain, manifest.novelty_references)
    elif asked.abstain and not manifest.can_abstain:
        raise InputError(
            "This classifier cannot abstain, as it has too few labels or no text vectors, or was saved by an earlier "
            "release. Save a new one with `shorttune fit` or `final --save`, from at least "
            f"{references_needed(asked.abstain):,} labelled texts, or use --min-confidence."
        )


def check_abstaining(share: float, references: int) -> None:
    """Refuse a share that cannot be kept with so few labelled texts."""
    needed = references_needed(share)
    if references < needed:
        least = least_share(references)
        raise InputError(
            f"--abstain {share:g} needs {needed:,} different labelled texts to compare with, and this classifier has "
            f"{references:,}. Label {needed - references:,} more and train again, or use --abstain {least:g} or more."
        )


def column_names(asked: Answers) -> list[str]:
    """The names of what is added."""
    ranks = [name for rank in range(2, (asked.top or 1) + 1) for name in rank_names(rank)]
    others = {"novelty": asked.abstain, "because": asked.explain}
    return ["predicted_label", "confidence", *ranks, *filter(others.get, others)]


def label_cell(label: str | list[str] | None, manifest: Manifest) -> str | None:
    """An answer as a table holds it, so that it can be read back as a label."""
    return ((manifest.separator or "").join(label) or NONE_APPLIES) if isinstance(label, list) else label


def _check_student_abstaining(share: float, references: int) -> None:
    needed = references_needed(share)
    if references < needed:
        instead = f"--abstain {least_share(references):g} or more" if references else "--min-confidence"
        raise InputError(
            f"This student cannot abstain at {share:g}: that needs {needed:,} texts to compare with, and it has "
            f"{references:,}. Distil again, from more texts and a teacher that can, or use {instead}."
        )
