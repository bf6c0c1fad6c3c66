"""The workdir and its journals, and MLflow, which is derived from them."""
