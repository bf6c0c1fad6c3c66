"""A logged model names every library that answering can import, so that MLflow can build an environment for it."""

import sys
from importlib.metadata import packages_distributions

import grimp

from tuner.classifying import pyfunc

BROUGHT_BY_OTHERS = {"fasttext", "huggingface_hub", "joblib", "mlflow", "requests", "tqdm"}
ONLY_FOR_FILES = {"chardet", "openpyxl", "python_calamine", "spacy"}
ONLY_FOR_STUDENTS = {"onnxruntime", "tokenizers"}  # their models have requirements of their own


def test_no_library_is_missing():
    graph = grimp.build_graph("graphs", "model", "tuner", include_external_packages=True, cache_dir=None)
    reached = graph.find_upstream_modules(pyfunc.__name__) | graph.find_upstream_modules("model.families", True)
    libraries = {module.partition(".")[0] for module in reached} - {"graphs", "model", "tuner"}
    libraries -= {*sys.stdlib_module_names, *BROUGHT_BY_OTHERS, *ONLY_FOR_FILES, *ONLY_FOR_STUDENTS}
    named, distributions = set(pyfunc._NEEDED.split()), packages_distributions()
    assert "torch" in libraries
    assert [each for each in libraries if not named & {name.replace("_", "-") for name in distributions[each]}] == []
