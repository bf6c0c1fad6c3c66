"""Arrays to a trained classifier: layers, losses, families, one training loop, metrics."""
