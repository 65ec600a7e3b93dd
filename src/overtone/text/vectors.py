"""A network's vocabulary and the vectors that it starts from."""

from dataclasses import dataclass

import numpy as np

from overtone.errors import SettingError
from overtone.kernels.jit import Array
from overtone.text.corpus import Corpus
from overtone.text.pretrained import pretrained_table
from overtone.text.vocabulary import FIRST_WORD, Vocabulary

_RANDOM_SPREAD = 0.05


@dataclass(frozen=True)
class StartingVectors:
    """The corpus's common words come first. Those after them are there because the source has
    them, and must stay as they are: a changed vector would show that one text had the word."""

    vocabulary: Vocabulary
    vectors: Array  # (len(vocabulary), dim) float32
    common: int  # how many ids may learn


def starting_vectors(
    corpus: Corpus, source: str, dim: int, most: int | None, spread: float, seed: int
) -> StartingVectors:
    """spread: the root mean square of a pretrained vector's values."""
    words = corpus.common_words(most)
    common = FIRST_WORD + len(words)
    known, found = np.zeros(len(words), bool), np.empty((0, dim), np.float32)
    if source != "random":
        table = pretrained_table(source)
        if dim > table.pieces.shape[1]:
            raise SettingError(
                f"dim={dim} is more than the {table.pieces.shape[1]} of {source}. Lower it."
            )
        words = list(dict.fromkeys(words + _as_tokens(corpus, table.whole_words)))[:most]
        found, known = table.vectors(words, dim)
        found = found[known] / np.linalg.norm(found[known], axis=1, keepdims=True).clip(min=1e-9)
    vectors = np.zeros((FIRST_WORD + len(words), dim), np.float32)
    vectors[FIRST_WORD:][known] = found * np.float32(spread * dim**0.5)
    # A random start is noise that training must outgrow, so it is kept small.
    noise = np.random.default_rng(seed).standard_normal((np.count_nonzero(~known), dim), np.float32)
    vectors[FIRST_WORD:][~known] = noise * np.float32(_RANDOM_SPREAD)
    return StartingVectors(Vocabulary.of(words), vectors, common)


def _as_tokens(corpus: Corpus, words: list[str]) -> list[str]:
    """The normal forms of those words that the corpus's scanner reads as one token."""
    scan = corpus.scanner.scan(words, spans=True)
    return corpus.scanner.spell(scan, scan.keys.offsets[:-1][scan.keys.lengths == 1])
