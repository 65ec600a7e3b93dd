"""Users' sequences, of whatever library, as plain lists."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from overtone.errors import DataError, TextTypeError

MAX_TEXT_BYTES = 50_000_000


def as_list(values: Any, name: str) -> list[Any]:
    """A list, NumPy array, pandas or Polars series or Arrow array, as a list of Python values."""
    if type(values) is list:
        return values
    if isinstance(values, str | bytes):
        raise TextTypeError(f"{name} must be a sequence, not one string. Put it in a list: [text].")
    if isinstance(values, Mapping | set) or not isinstance(values, Iterable):
        raise TextTypeError(f"{name} must be a sequence, not {type(values).__name__}.")
    shape = getattr(values, "shape", (0,))
    if len(shape) != 1:
        raise TextTypeError(f"{name} must be one column, not a table of shape {shape}. Select one.")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_strings(texts: list[Any], first_row: int = 0) -> list[str]:
    """The texts, with "" for those that are missing."""
    if {str}.issuperset(map(type, texts)):
        return texts
    strings = ["" if not isinstance(text, str) and is_missing(text) else text for text in texts]
    for row, text in enumerate(strings, first_row):
        if not isinstance(text, str):
            raise TextTypeError(
                f"texts[{row}] is {text!r:.40} ({type(text).__name__}), not a string. "
                "Convert it with str(), or use None for a missing text."
            )
    return strings


def usable_texts(texts: list[str]) -> list[str]:
    usable = [text for text in texts if not is_blank(text)]
    if not usable:
        raise DataError("All the unlabelled texts are blank. Check the file and its --text column.")
    return usable


def is_blank(text: str) -> bool:
    return not text or text.isspace()


def are_blank(texts: list[str]) -> NDArray[np.bool_]:
    """is_blank for each, without a Python call for each."""
    spaces, filled = (np.fromiter(map(f, texts), bool, len(texts)) for f in (str.isspace, bool))
    return spaces | ~filled
