"""Finding near-identical shots by a perceptual hash, without comparing every pair.

The hash holds the signs of the picture's 64 coarsest cosine waves. The search is multi-index
hashing (Norouzi, Punjani and Fleet, 2012): two hashes that differ in few bits must nearly agree on
one of their three parts, so only hashes that do are compared.
"""

from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np
from PIL import Image

MAX_DIFFERING_BITS = 10

# First bit, width and radius. Differing by more than the radius in all three takes 11 bits.
_PARTS = ((0, 21, 3), (21, 21, 3), (42, 22, 2))
_SIDE = 32
_WAVES = np.cos(np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) * np.pi / _SIDE)
_FAINTEST_WAVE = 8.0
_AT_ONCE = 256


def fingerprint(picture: Image.Image) -> int | None:
    """A signed 64-bit hash, or None for a picture too plain to be told from others."""
    grey = np.asarray(picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    strengths = (_WAVES @ grey @ _WAVES.T).ravel()
    if np.median(np.abs(strengths)) < _FAINTEST_WAVE:
        return None
    return int.from_bytes(np.packbits(strengths > np.median(strengths)).tobytes(), signed=True)


def near_pairs(wanted: Collection[int], among: Collection[int]) -> Iterator[tuple[int, int]]:
    """Each wanted hash with each different, close one. A pair may come more than once."""
    if not wanted:
        return
    queries, known = (
        np.unique(np.array(list(each), dtype=np.int64)).view(np.uint64) for each in (wanted, among)
    )
    for first_bit, width, radius in _PARTS:
        keys = _part(known, first_bit, width)
        order = np.argsort(keys)
        keys, ordered = keys[order], known[order]
        occupied = np.zeros(1 << width, dtype=bool)
        occupied[keys] = True
        flips = _flips(width, radius)
        for start in range(0, len(queries), _AT_ONCE):
            batch = queries[start : start + _AT_ONCE]
            probes = _part(batch, first_bit, width)[:, None] ^ flips
            rows, columns = np.nonzero(occupied[probes])
            hits = probes[rows, columns]
            low, high = np.searchsorted(keys, hits), np.searchsorted(keys, hits, side="right")
            sizes = high - low
            places = np.repeat(high - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
            these, those = batch[np.repeat(rows, sizes)], ordered[places]
            close = (np.bitwise_count(these ^ those) <= MAX_DIFFERING_BITS) & (these != those)
            yield from np.stack([these[close], those[close]], axis=1).view(np.int64).tolist()


def _part(hashes: np.ndarray, first_bit: int, width: int) -> np.ndarray:
    return ((hashes >> first_bit) & ((1 << width) - 1)).astype(np.int32)


def _flips(width: int, radius: int) -> np.ndarray:
    bits = [1 << place for place in range(width)]
    masks = [sum(chosen) for count in range(radius + 1) for chosen in combinations(bits, count)]
    return np.array(masks, dtype=np.int32)
