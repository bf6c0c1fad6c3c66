"""Find the pairs of texts that are spelt much alike, at a cost that is linear in the texts.

Texts are compared by their shingles (runs of four characters), of which rare ones weigh more.
MinHash (Broder, 1997) proposes the pairs, and each is then measured exactly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

__all__ = ["similar_pairs"]

Pairs = NDArray[np.int64]  # [2, pairs]
Floats = NDArray[np.float64]

_SHINGLE = 4
_HASH_BITS = 22
_FEW_TEXTS = 10  # a rarer shingle weighs no more than one in this many texts, or a typo would outweigh its text
_BOILERPLATE_SHARE = 0.05
_BOILERPLATE_TEXTS = (4, 12)  # in a small file, half of the texts within these bounds
_BOILERPLATE_WEIGHT = 0.02
_MINHASHES = 24
_LEAST_AGREEMENT = 4
_CHUNK = 20_000


def similar_pairs(texts: Sequence[str]) -> tuple[Pairs, Floats]:
    """Each text paired with some of the most similar, and the pairs' weighted Dice coefficients."""
    shingles, weights = _weighted_shingles(texts)
    pairs = _candidates(_minhashes(shingles, weights))
    shared = np.empty(pairs.shape[1])
    for start in range(0, len(shared), _CHUNK):
        left, right = pairs[:, start : start + _CHUNK]
        shared[start : start + _CHUNK] = shingles[left].multiply(shingles[right]) @ weights
    totals = shingles @ weights
    return pairs, 2 * shared / totals[pairs].sum(axis=0)


def _weighted_shingles(texts: Sequence[str]) -> tuple[csr_array, Floats]:
    """Which shingles each text has [texts, shingles], and each shingle's inverse document frequency."""
    chunks = [_hashed_shingles(texts[start : start + _CHUNK]) for start in range(0, len(texts), _CHUNK)]
    hashed = vstack(chunks, "csr")
    used, frequency = np.unique(hashed.indices, return_counts=True)
    columns = np.zeros(2**_HASH_BITS, np.int32)
    columns[used] = np.arange(len(used))
    weights = np.log(1 + len(texts) / np.maximum(frequency, _FEW_TEXTS))
    # A signature or a form's opening must neither make different texts alike, nor hide a copy that lacks it.
    most_texts = max(_BOILERPLATE_SHARE * len(texts), np.clip(len(texts) / 2, *_BOILERPLATE_TEXTS))
    weights[frequency > most_texts] *= _BOILERPLATE_WEIGHT
    return csr_array((hashed.data, columns[hashed.indices], hashed.indptr)), weights


def _hashed_shingles(texts: Sequence[str]) -> csr_array:
    """The texts are joined and hashed at once, which is many times as fast as scikit-learn's vectorisers."""
    padded = [f" {text} ".ljust(_SHINGLE) for text in texts]
    lengths = np.array(list(map(len, padded)))
    characters = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), np.uint32)
    hashes = np.zeros(len(characters) - _SHINGLE + 1, np.uint32)
    for offset in range(_SHINGLE):
        hashes += characters[offset : offset + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)  # Knuth's multiplicative hash, whose high bits are the good ones
    across_two_texts = np.cumsum(lengths)[:-1, None] - np.arange(1, _SHINGLE)
    columns = np.delete(hashes >> (32 - _HASH_BITS), across_two_texts.ravel()).astype(np.int32)
    starts = np.cumsum(np.append(0, lengths - _SHINGLE + 1), dtype=np.int32)
    shingles = csr_array((np.ones(len(columns), bool), columns, starts), (len(texts), 2**_HASH_BITS))
    shingles.sum_duplicates()
    return shingles


def _minhashes(shingles: csr_array, weights: Floats) -> NDArray[np.int32]:
    """Each is the winning time of a race among a text's shingles, which win in proportion to their weights."""
    rng = np.random.RandomState(0)  # its stream is frozen across NumPy releases, so a search resumes with its splits
    minhashes = np.empty((shingles.shape[0], _MINHASHES), np.float32)
    for column in range(_MINHASHES):
        times = (rng.standard_exponential(len(weights)) / weights).astype(np.float32)
        minhashes[:, column] = np.minimum.reduceat(times.take(shingles.indices), shingles.indptr[:-1])
    return minhashes.view(np.int32)


def _candidates(minhashes: NDArray[np.int32]) -> Pairs:
    """Texts that lie side by side when sorted by three of their MinHashes, and that agree in enough of all."""
    count = len(minhashes)
    keys = []
    for column in range(_MINHASHES):
        first, second, third = minhashes.take(range(column, column + 3), axis=1, mode="wrap").T.astype(np.int64)
        order = np.argsort(first << 32 | (second & 0xFFFF) << 16 | third & 0xFFFF, kind="stable")
        in_order = minhashes[order]
        agree = (in_order[1:] == in_order[:-1]).sum(axis=1) >= _LEAST_AGREEMENT
        left = order[:-1][agree]
        right = order[1:][agree]
        keys.append(np.minimum(left, right) * count + np.maximum(left, right))
    # Sorted by hand, as NumPy's hash table is far slower on so many numbers.
    ordered = np.sort(np.concatenate(keys))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return np.array(np.divmod(distinct, count))
