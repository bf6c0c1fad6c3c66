"""Tokens, entities and augmented copies."""
