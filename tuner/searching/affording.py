"""Whether a search has the time and the hardware for its larger encoders."""

from collections.abc import Sequence

from graphs.resources.pretrained import is_on_this_machine, load_encoder
from graphs.support import MissingResourceError, first_line, say
from graphs.views.long_texts import size
from graphs.views.view import NONE
from tuner.experiment.strategy import Encoder

__all__ = ["LARGER_BYTES_PER_SECOND", "affordable", "can_be_had"]

LARGER_BYTES_PER_SECOND = 1200  # through a base-size encoder, on one core of a server
_GPU_IN_CORES = 100
_MOST_SECONDS = 300
_MOST_OF_BUDGET = 0.4


def affordable(
    encoders: Sequence[Encoder], texts: Sequence[str], *, seconds: float | None, on_gpu: bool, offline: bool
) -> list[Encoder]:
    """The first of them, as many as can encode the texts in five minutes, or in a part of the time budget."""
    from joblib import cpu_count

    each = sum(map(size, set(texts))) / LARGER_BYTES_PER_SECOND / (_GPU_IN_CORES if on_gpu else cpu_count())
    allowed = _MOST_OF_BUDGET * seconds if seconds else _MOST_SECONDS
    at_hand = [encoder for encoder in encoders if not (offline and _needs_download(encoder))]
    return [encoder for count, encoder in enumerate(at_hand, 1) if count * each <= allowed]


def can_be_had(encoder: Encoder) -> bool:
    """Download it if need be. A search is whole without a larger encoder, so one that is out of reach stops nothing."""
    try:
        if _needs_download(encoder):
            load_encoder(encoder.pinned)
    except MissingResourceError as error:
        say(f"This search does without {encoder.name}, which could not be fetched: {first_line(error.__cause__)}")
        return False
    return True


def _needs_download(encoder: Encoder) -> bool:
    """`none` names no model: its vectors are learnt from the corpus."""
    return encoder.name != NONE and not is_on_this_machine(encoder.pinned)
