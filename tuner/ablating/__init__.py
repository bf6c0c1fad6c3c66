"""Ablations and sweeps: variants of one config on the same final seeds."""
