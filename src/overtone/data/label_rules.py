"""From a file's label cells to labels: one spelling each, stars folded, some renamed."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from overtone.data.labels import is_number, label_key
from overtone.data.texts import is_missing
from overtone.errors import DataError, suggest

_MOODS = ("negative", "neutral", "positive")
_RATING = re.compile(r"(\d(?:[.,]\d+)?)(?: ?(?:/|out of|of) ?5)?(?: ?[^\W\d]+| ?[★⭐*])?")
_NUMBERS = re.compile(r"\d+(, ?\d+)+")
_DECIMAL = re.compile(r"\d+,(0+|50?|25|75)")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")
_NOT_A_NUMBER = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}


@dataclass(frozen=True)
class LabelRules:
    stars: bool = False
    renames: Mapping[str, str] = field(default_factory=dict)  # to "" drops the label


def read_labels(cells: list[Any], rules: LabelRules, remembered: bool) -> list[Any]:
    """Each row's label or None; or each row's list of labels, if any row has several.

    Rules that a model remembered may name labels that this file lacks. A user's may not.
    """
    plain = {str, int, bool, type(None)}.issuperset(map(type, cells))
    rows = cells if plain else list(map(_hashable, cells))
    counts = Counter(rows)
    alone = {label_key(cell) for cell in counts if isinstance(cell, str)}
    # "4,5" is a rating, but not in a column that also has "3,10" or "1,2,7".
    commas = [cell for cell in counts if isinstance(cell, str) and _NUMBERS.fullmatch(cell)]
    listed_numbers = not rules.stars and not all(map(_DECIMAL.fullmatch, commas))
    parts = {cell: _parts(cell, alone, listed_numbers) for cell in counts}
    spellings: Counter[Any] = Counter()
    for cell, count in counts.items():
        spellings.update(dict.fromkeys(parts[cell], count))
    labels = _resolve([spelling for spelling, _ in spellings.most_common()], rules, remembered)
    found = {
        cell: list(dict.fromkeys(labels[part] for part in parts[cell] if labels[part] is not None))
        for cell in counts
    }
    if any(len(several) > 1 for several in found.values()):
        return [None if row is None else found[row] for row in rows]
    only = {cell: next(iter(found[cell]), None) for cell in counts}
    return list(map(only.__getitem__, rows))


def _hashable(cell: Any) -> Hashable:
    if isinstance(cell, dict):  # spaCy's cats
        if len(cell) == 1 and not next(iter(cell.values())):  # how it writes a binary task
            return f"not {next(iter(cell))}"
        return tuple(
            name for name, share in cell.items() if isinstance(share, int | float) and share >= 0.5
        )
    if isinstance(cell, list):
        return tuple(
            item if isinstance(item, int | float) else str(item)
            for item in cell
            if item is not None
        )
    return None if is_missing(cell) else cell if isinstance(cell, str | int | float) else str(cell)


def _parts(cell: Any, alone: set[str], listed_numbers: bool) -> Iterable[Any]:
    """ "a|b" is two labels. So are "a, b" and "a; b", if a and b also stand alone in the column."""
    if not isinstance(cell, str):
        return () if cell is None else cell if isinstance(cell, tuple) else (cell,)
    if cell.startswith("[") and cell.endswith("]"):  # a list, as pandas writes it
        return ["".join(quotings).strip() for quotings in _ITEM.findall(cell[1:-1])]
    if listed_numbers and _NUMBERS.fullmatch(cell):
        return re.findall(r"\d+", cell)
    listed = re.split("[,;]", cell)
    if "|" in cell or is_number(label_key(cell)) or not all(label_key(p) in alone for p in listed):
        listed = cell.split("|")
    return [part.strip() for part in listed if part.strip()]


def _resolve(spellings: list[Any], rules: LabelRules, remembered: bool) -> dict[Any, Any]:
    """What each spelling becomes. They come commonest first, and the commonest names the class."""
    keys = {spelling: label_key(spelling) for spelling in spellings}
    words = {key for key in keys.values() if not is_number(key)}
    gaps = words if words <= _NOT_A_NUMBER and len(set(keys.values()) - words) > 1 else set()
    renames = {label_key(old): new.strip() for old, new in rules.renames.items()}
    names: dict[str, Any] = {}
    labels, met = {}, set()
    for spelling, key in keys.items():
        label = spelling
        met.add(key)
        if key in gaps and key not in renames:
            label = ""
        elif rules.stars and key not in renames:
            label = key = _mood(key, spelling)
            met.add(key)
        label = renames.get(key, label)
        key = label_key(label)
        if is_number(key) and not isinstance(label, int):
            label = key if isinstance(label, str) else int(label) if label.is_integer() else label
        labels[spelling] = None if label == "" else names.setdefault(key, label)
    for old in rules.renames:
        if label_key(old) not in met and not remembered:
            raise DataError(
                f'--map names "{old}", which is not a label here. {suggest(old, sorted(met)[:30])}'
            )
    return labels


def _mood(key: str, spelling: Any) -> str:
    if key in _MOODS:
        return key
    written = _RATING.fullmatch(key)
    stars = float(written[1].replace(",", ".")) if written else 0.0
    if not key.strip("★☆⭐\ufe0f "):
        stars = key.count("★") + key.count("⭐")
    if not 0.5 <= stars <= 5:
        raise DataError(
            f'The label "{spelling}" is not a rating from 1 to 5, so --stars cannot fold it. '
            f'Choose the ratings with --label, or drop it with --map "{spelling}=".'
        )
    return _MOODS[(stars >= 3) + (stars > 3)]
