"""Labels as people write them, and the classes that they stand for."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from overtone.errors import DataError
from overtone.kernels.jit import Array

MAX_CLASSES = 2000
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,30})([.,][0-9]{1,30})?(e[+-][0-9]{2})?")


def label_key(label: Any) -> str:
    """One spelling for all that mean the same: "Positive" and "positive "; 1, "1.0" and "1,0"."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).split()).casefold()
    text = text.rstrip(".") or text
    return (
        f"{Decimal(text.replace(',', '.')).normalize() + 0:f}" if _NUMBER.fullmatch(text) else text
    )


def is_number(key: str) -> bool:
    return _NUMBER.fullmatch(key) is not None


def find_classes(labels: Sequence[Any]) -> list[Any]:
    """The distinct labels in order: numbers by value, the rest by spelling."""
    try:
        distinct = [x.item() if isinstance(x, np.generic) else x for x in dict.fromkeys(labels)]
    except TypeError:
        raise DataError(
            "Some rows have several labels, and training needs one for each row."
        ) from None
    for label in distinct:
        if not isinstance(label, str | int | float):
            raise DataError(
                f"The label {label!r:.40} is not a string, a number or a bool. Convert it."
            )
    if len(distinct) > MAX_CLASSES or len(distinct) > max(20, 0.8 * len(labels)):
        raise DataError(
            f"There are {len(distinct):,} different labels in {len(labels):,} rows, so they look "
            f"like ids or measurements, not classes (the limit is {MAX_CLASSES:,}). Choose another "
            "label column with --label, or group the values."
        )
    if len(distinct) < 2:
        raise DataError(
            f'Every row has the label "{distinct[0]}". Training needs at least two classes.'
        )
    return sorted(distinct, key=_order)


def encode_labels(labels: Sequence[Any], classes: Sequence[Any]) -> tuple[Array, list[str]]:
    """Each label's place among the classes and then the unseen labels, and the names of both."""
    names = [str(label) for label in classes]
    by_key = {label_key(label): code for code, label in enumerate(classes)}
    codes = {label: code for code, label in enumerate(classes)}
    for label in dict.fromkeys(labels):
        if label not in codes:
            codes[label] = by_key.setdefault(label_key(label), len(names))
            if codes[label] == len(names):
                names.append(str(label))
    if len(names) > len(classes) + MAX_CLASSES:
        raise DataError(
            f"There are {len(names) - len(classes):,} labels that the model never saw, so they "
            "look like ids, not classes. Choose another label column with --label."
        )
    return np.fromiter(map(codes.__getitem__, labels), np.int64, len(labels)), names


def _order(label: Any) -> tuple[bool, float, str, str]:
    key = label_key(label)
    numeric = is_number(key)
    return not numeric, float(key) if numeric else 0, key, str(label)
