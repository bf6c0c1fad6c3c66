"""Rare classes, near copies and confidence on public sets, for this checkout and any other."""
