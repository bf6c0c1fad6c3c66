"""Whether a distilled folder stands alone: its size, its start, its server under load, and its labels in Node."""
