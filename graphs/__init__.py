"""Texts to arrays: reading, tokens, augmentation, graphs and the artifact cache."""
