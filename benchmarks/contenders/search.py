"""How the peers' settings are chosen: on rows cut from the training file, never on test rows."""

from statistics import fmean

from benchmarks.datasets import Examples


def validation_split(examples: Examples) -> tuple[Examples, Examples]:
    """Rows to fit on, and rows to choose on."""
    return examples.shuffled().split(len(examples.texts) * 85 // 100)


def suits_characters(examples: Examples) -> bool:
    """Whether to try character n-grams. On whole documents they multiply the search's time."""
    return fmean(map(len, examples.texts)) < 500
