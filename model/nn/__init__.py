"""Layers, losses and sparse products, in torch."""
