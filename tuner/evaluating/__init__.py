"""Finals and ablations: test scores, baselines and intervals."""
