"""The classifier as an MLflow model. Logged models name this module, so it can never move."""

import tempfile
from pathlib import Path
from typing import Any

from graphs.support import path_digest
from model.registry import load_plugin, plugins_of
from tuner.classifying.classifier import load_classifier
from tuner.classifying.manifest import families_in, read_manifest
from tuner.classifying.predicting import ADDED, answers
from tuner.version import __version__

__all__ = ["log_classifier"]

_NAME, _CONTENT = "classifier", "shorttune.content"
_PLUGIN = "shorttune_family_*.py"  # a logged model carries the file of a family that is not ours


def log_classifier(client: Any, run_id: str, folder: Path) -> str:
    """Log a saved classifier as an output of a run, unless that is done already. Returns its model URI."""
    from mlflow.entities import LoggedModelOutput, LoggedModelStatus
    from mlflow.models import Model
    from mlflow.pyfunc import save_model

    run, content = client.get_run(run_id), path_digest(folder)
    experiment = run.info.experiment_id
    for found in client.search_logged_models([experiment], f"tags.`{_CONTENT}` = '{content}'"):
        if found.source_run_id == run_id and found.status == LoggedModelStatus.READY:
            return str(found.model_uri)
    # The client, unlike `mlflow.pyfunc.log_model`, leaves a notebook's own tracking URI and run alone.
    logged = client.create_logged_model(experiment, _NAME, run_id, {_CONTENT: content})
    with tempfile.TemporaryDirectory() as scratch:
        model, code = Path(scratch, "model"), []
        for plugin in plugins_of(families_in(read_manifest(folder))):
            (copy := Path(scratch, _PLUGIN.replace("*", plugin.digest))).write_bytes(plugin.source)
            code.append(str(copy))
        save_model(
            str(model),
            code_paths=code or None,
            loader_module=__name__,
            data_path=str(folder.resolve()),
            mlflow_model=Model(run_id=run_id, model_id=logged.model_id),
            pip_requirements=[f"shorttune=={__version__}"],
        )
        client.log_model_artifacts(logged.model_id, str(model))
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, LoggedModelStatus.READY)
    return str(logged.model_uri)


class _Model:
    def __init__(self, folder: str) -> None:
        self._classifier = load_classifier(folder)

    def predict(self, model_input: Any) -> Any:
        """The two columns that `shorttune predict` adds, as a DataFrame."""
        import pandas as pd

        texts = pd.DataFrame(model_input) if isinstance(model_input, dict) else model_input
        index = texts.index if isinstance(texts, pd.DataFrame | pd.Series) else None
        return pd.DataFrame(answers(self._classifier, texts), index, list(ADDED))


def _load_pyfunc(data_path: str) -> _Model:
    """MLflow calls this by name."""
    for plugin in (Path(data_path).parents[1] / "code").glob(_PLUGIN):
        load_plugin(plugin)
    return _Model(data_path)
