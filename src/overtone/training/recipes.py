"""From a model's name and the user's settings to a family and its checked settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from overtone.errors import SettingError, suggest
from overtone.families import FAMILIES, family
from overtone.families.settings import Settings


@dataclass(frozen=True)
class Choice:
    name: str
    family: str
    settings: Settings


def choose(name: str, values: Mapping[str, Any]) -> Choice:
    if name not in FAMILIES:
        raise SettingError(f'There is no model "{name}". {suggest(name, FAMILIES)}')
    return Choice(name, name, family(name).Settings.checked(values, name))


def summaries() -> dict[str, str]:
    """Every model's name, with a line on what it is."""
    return {name: str(family(name).__doc__) for name in FAMILIES}
