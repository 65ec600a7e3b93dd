"""The words that a model knows, and their ids."""

from collections.abc import Sequence

import numpy as np

from overtone.kernels.index import KeyIndex, find_slots
from overtone.kernels.jit import Array, kernel
from overtone.text.scanning import PADDING, key_lines
from overtone.text.tokens import Tokens

ABSENT = 0  # no token: beyond the ends of a text
UNKNOWN = 1
FIRST_WORD = 2


class Vocabulary:
    def __init__(self, lines: bytes) -> None:
        """lines: the words' normal forms in the order of their ids, a newline after each."""
        self.lines = lines
        self._index = KeyIndex.of(word_keys(lines))
        self._ids = np.full(len(self._index.keys), UNKNOWN, np.uint32)
        self._ids[self._index.slots] = np.arange(FIRST_WORD, len(self))

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        return cls(as_lines(words))

    def __len__(self) -> int:
        """The number of ids, the reserved ones included."""
        return FIRST_WORD + len(self._index.slots)

    @property
    def words(self) -> list[str]:
        """The words from id FIRST_WORD on."""
        return self.lines.decode().split("\n")[:-1]

    def encode(self, keys: Tokens) -> Tokens:
        return Tokens(self.ids_of(keys.ids), keys.offsets)

    def ids_of(self, keys: Array) -> Array:
        ids = np.empty(len(keys), np.uint32)
        _look_up(keys, self._index.pilots, self._index.keys, self._ids, ids)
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
def _look_up(keys: Array, pilots: Array, known: Array, known_ids: Array, ids: Array) -> None:
    for first in range(0, len(keys), 1024):  # few enough to stay in the nearest cache
        wanted, out = keys[first : first + 1024], ids[first : first + 1024]
        find_slots(pilots, len(known), wanted, out)
        for token in range(len(wanted)):
            candidate = known_ids[out[token]]
            out[token] = candidate if known[out[token]] == wanted[token] else UNKNOWN
