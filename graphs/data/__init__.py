"""Corpora: the benchmarks, and reading and writing users' tables."""
