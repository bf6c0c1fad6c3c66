"""Accuracy with 20 labels a class on eight public sets, by development labels alone."""
