"""The words that a model knows, and their ids."""

from collections.abc import Sequence

import numpy as np

from overtone.data.cells import PADDING
from overtone.kernels.index import KeyIndex, find_slot, find_slots
from overtone.kernels.jit import Array, kernel
from overtone.kernels.simd import prefetch
from overtone.text.scanning import STEM_BYTES, STEM_MASK, key_lines
from overtone.text.tokens import Tokens

ABSENT = 0  # no token: beyond the ends of a text
UNKNOWN = 1
FIRST_WORD = 2


class Vocabulary:
    def __init__(self, lines: bytes, stems: bool = False) -> None:
        """lines: the words' normal forms in the order of their ids, a newline after each.

        stems: an unknown word takes the id of the first known word with its first six letters.
        """
        self.lines, self.stems = lines, stems
        keys = word_keys(lines)
        self._size = FIRST_WORD + len(keys)
        ids = np.arange(FIRST_WORD, self._size)
        if stems:
            starts = [word[:STEM_BYTES] for word in lines.split(b"\n")[:-1]]
            long = np.flatnonzero(
                [len(start) == STEM_BYTES and start.isalpha() for start in starts]
            )
            found, first = np.unique(keys[long] | ~STEM_MASK, return_index=True)
            keys, ids = np.concatenate([keys, found]), np.concatenate([ids, ids[long[first]]])
        index = KeyIndex.of(keys)
        by_slot = np.full(len(index.keys), UNKNOWN, np.uint32)
        by_slot[index.slots] = ids
        self.arguments = index.pilots, index.keys, by_slot, stems  # the last of look_up's

    @classmethod
    def of(cls, words: Sequence[str], stems: bool = False) -> "Vocabulary":
        return cls(as_lines(words), stems)

    def __len__(self) -> int:
        """The number of ids, the reserved ones included."""
        return self._size

    @property
    def words(self) -> list[str]:
        """The words from id FIRST_WORD on."""
        return self.lines.decode().split("\n")[:-1]

    def encode(self, keys: Tokens) -> Tokens:
        return Tokens(self.ids_of(keys.ids), keys.offsets)

    def ids_of(self, keys: Array) -> Array:
        ids = np.empty(len(keys), np.uint32)
        look_up(keys, ids, *self.arguments)
        return ids


def as_lines(words: Sequence[str]) -> bytes:
    return "\n".join([*words, ""]).encode()


def word_keys(lines: bytes) -> Array:
    """The key that the scanner gives each of these words."""
    data = np.frombuffer(lines + bytes(PADDING), np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    keys = np.empty(len(ends), np.uint64)
    key_lines(data, ends, keys)
    return keys


@kernel
def look_up(
    keys: Array, ids: Array, pilots: Array, known: Array, known_ids: Array, stems: bool
) -> None:
    for first in range(0, len(keys), 1024):  # few enough to stay in the nearest cache
        wanted, out = keys[first : first + 1024], ids[first : first + 1024]
        find_slots(pilots, len(known), wanted, out)
        for slot in out[: len(wanted)]:
            prefetch(known, slot)
            prefetch(known_ids, slot)
        for token in range(len(wanted)):
            candidate = known_ids[out[token]]
            out[token] = candidate if known[out[token]] == wanted[token] else UNKNOWN
        for token in range(len(wanted) if stems else 0):
            if out[token] == UNKNOWN:
                stem = wanted[token] | ~STEM_MASK
                slot = find_slot(pilots, len(known), stem)
                out[token] = known_ids[slot] if known[slot] == stem else UNKNOWN
