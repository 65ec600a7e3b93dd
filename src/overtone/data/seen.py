"""Telling whether a file holds texts that a model was trained on, without keeping any of them.

Each training text sets one bit, and there are only two bits for each. So a set bit says little of
any one text, since two in five strangers find theirs set too; but a clear bit is certain.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from overtone.kernels.jit import Array

_BITS_FOR_EACH = 2
_SURE = 3.5  # standard errors


def mark(texts: Sequence[str]) -> bytes:
    hashes = np.unique(_hashes(texts))
    bits = np.zeros(8 * (_BITS_FOR_EACH * len(hashes) // 8 + 1), bool)
    bits[_places(hashes, len(bits))] = True
    return np.packbits(bits).tobytes()


def surely_unseen(marks: bytes, texts: Sequence[str]) -> Array | None:
    """Which texts cannot have been marked: a fair sample of those that were not.

    None if no more of them find their bit set than chance would have it.
    """
    if not marks:
        return None
    bits, hashes = np.unpackbits(np.frombuffer(marks, np.uint8)).astype(bool), _hashes(texts)
    found, chance = bits[_places(np.unique(hashes), len(bits))], bits.mean()
    if found.mean() - chance <= _SURE * np.sqrt(chance * (1 - chance) / len(found)):
        return None
    return ~bits[_places(hashes, len(bits))]


def _hashes(texts: Sequence[str]) -> Array:
    sums = (zlib.crc32(text.strip().encode(errors="surrogatepass")) for text in texts)
    return np.fromiter(sums, np.uint64, len(texts))


def _places(hashes: Array, count: int) -> Array:
    """Mixed first, because CRCs of texts that differ little are related."""
    return (hashes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) % np.uint64(count)
