"""What the commands that train share: reading the data, and saving a classifier."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphs.data.class_names import name_classes, named_labels
from graphs.data.corpus import Corpus
from graphs.data.reading.hints import Hints
from graphs.support import InputError, find_user_file, say
from graphs.support.access import limit_access
from model.settings import Settings
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import save_classifier
from tuner.experiment.dataset import Dataset
from tuner.options import Data, Sources, Tables, file_or_stream
from tuner.reporting.wording import command_line, flags_for

_TARGETS = ("workdir", "storage", "save", "output", "predictions", "plot")  # the options that say where files go


def dataset_of(given: Sources, source: Any) -> Dataset:
    """How these options say to read `source`. A DataFrame has no name."""
    hints = Hints(**given.given(Tables))
    reading = {name: getattr(hints, name) for name in given.given(Tables)}
    name = source if isinstance(source, str) else ""
    return Dataset(source=name, unlabelled=list(given.unlabelled), labels=list(given.labels), **reading)


def read(dataset: Dataset, given: Data, **how: bool) -> Corpus:
    """Read the data, and say what was read. From here on, the command writes nothing that is more readable."""
    frame = None if dataset.source else given.dataset
    corpus = dataset.load(frame, named_labels(given.class_names), offline=given.offline, **how)
    limit_access(dataset.files(), [file_or_stream(getattr(given, name, None)) for name in _TARGETS])
    for sheet in corpus.sheets:
        say(sheet.account)
    return corpus


def as_read[Given: Data](given: Given, corpus: Corpus) -> Given:
    """The options as if --multi-label had been given, where the file itself says that a text may have several."""
    return replace(given, multi_label=given.multi_label or corpus.separator)


def with_class_names(dataset: Dataset, corpus: Corpus, given: Data, configs: Sequence[Settings]) -> Dataset:
    """With the names of its classes, if any of the configs reads them."""
    if any(config.name_view for config in configs):
        return dataset.model_copy(update={"class_names": name_classes(corpus, given.class_names)})
    if given.class_names:
        raise InputError("None of these models reads class names. Drop --class-names, or use the default models.")
    return dataset


def existing_files(*typed: Any) -> list[Path]:
    """The user's files among these values of options."""
    return list(filter(None, (find_user_file(each) for each in typed if isinstance(each, str))))


def save(classifier: Classifier, folder: Path, bundle_encoders: bool) -> None:
    """Write a classifier, and say how to use it."""
    if classifier.model.plugins():
        classifier.predict_proba(["A plugin that cannot read a new text fails here, and replaces no classifier."])
    save_classifier(classifier, folder, bundle_encoders=bundle_encoders)
    plugins = flags_for(Path("runs"), [plugin.typed for plugin in classifier.model.plugins() if plugin.typed])
    use = command_line("predict", "--classifier", folder, *plugins, "--input", "FILE")
    say(f"Saved the classifier in {folder}. To label new texts:\n  {use}")
