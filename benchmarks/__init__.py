"""Measurements, and the literal models that they are measured against. Not shipped."""
