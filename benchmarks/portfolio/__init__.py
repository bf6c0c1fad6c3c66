"""Learn model/portfolio.json from stored predictions on public sets."""
