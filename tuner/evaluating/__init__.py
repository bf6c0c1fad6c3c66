"""Scoring configs on test texts: final runs, baselines and intervals."""
