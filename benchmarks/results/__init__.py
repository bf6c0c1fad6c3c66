"""The tables of docs/results.md: what is run, what is kept of it, and how it is shown."""
