"""How much a corpus may hold. Far above real use: these turn a wrong file into a quick refusal."""

__all__ = ["MAX_BYTES", "MAX_CLASSES", "MAX_ROWS", "MAX_SHEET_CELLS"]

MAX_BYTES = 512 * 2**20  # after decompression
MAX_ROWS = 1_000_000
MAX_CLASSES = 1_000
MAX_SHEET_CELLS = 50_000_000
