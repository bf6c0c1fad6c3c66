"""Arrays to class probabilities: layers, one training loop, and the families."""
