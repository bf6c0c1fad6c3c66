"""The pipeline that `fit` and `search` share: candidates, held-out probabilities, a blend and a classifier."""
