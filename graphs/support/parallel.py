"""Spread pure-Python work on texts over all cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

from graphs.support.progress import stage

__all__ = ["map_texts"]

_CHUNK = 2000
_Step = Callable[[list[str]], list[str]]
_inherited: list[_Step] = []


def map_texts(title: str, step: _Step, texts: Sequence[list[str]]) -> list[list[str]]:
    """`[step(text) for text in texts]`, with progress."""
    from joblib import cpu_count

    chunks = [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]
    if len(chunks) < 2:
        return [step(text) for text in texts]
    results: list[list[str]] = []
    # Forked workers inherit the tagger or lexicon, which takes longer to load than to apply.
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(cpu_count(), len(chunks)), context, _start_worker, (step,))
    try:
        pending = pool.map(_apply, chunks)
        with stage(title, len(texts)) as advance:
            for done in pending:
                results += done
                advance(len(done))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _start_worker(step: _Step) -> None:
    _inherited.append(step)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would hold the locks that it inherited for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _apply(chunk: Sequence[list[str]]) -> list[list[str]]:
    return [_inherited[-1](text) for text in chunk]
