"""What the encoding code asks of a sentence-transformers model, around any function of texts."""

from types import SimpleNamespace


class StandInEncoder:
    """Like one of static embeddings, it has no transformer and no window."""

    device = SimpleNamespace(type="cpu")
    max_seq_length = None
    default_prompt_name = None

    def __init__(self, encode):
        self.encode = encode
        self.prompts = {}

    def __getitem__(self, _):
        """Its first module."""
        return self
