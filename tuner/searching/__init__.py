"""The search: spaces, suggestions, pruning, its journal and its Ray Tune driver."""
