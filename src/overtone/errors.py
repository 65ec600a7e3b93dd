"""The errors that a user can mend. Each message gives the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class OvertoneError(ValueError):
    """Something is wrong with the input, not with Overtone."""


class DataError(OvertoneError):
    """Texts, labels or a data file cannot be used as they are."""


class TextTypeError(DataError, TypeError):
    """Something other than a sequence of strings was given as texts."""


class SettingError(OvertoneError):
    """A model name or a setting is unknown or impossible."""


class ModelFileError(OvertoneError):
    """A model file is missing, cut, foreign, inconsistent or too new."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists them all."""
    choices = list(valid)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from: {', '.join(choices)}."
