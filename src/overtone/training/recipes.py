"""From a model's name and the user's settings to a family and its checked settings."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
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
    if name not in summaries():
        raise SettingError(f'There is no model "{name}". {suggest(name, summaries())}')
    published = {"family": name} if name in FAMILIES else _recipe(name)
    kind = published.pop("family")
    return Choice(name, kind, family(kind).Settings.checked(published | dict(values), name))


@functools.cache
def summaries() -> dict[str, str]:
    """Every family's and recipe's name, with a line on what it is."""
    families = {name: str(family(name).__doc__).rstrip(".") for name in FAMILIES}
    return families | {name: recipe["summary"] for name, recipe in _recipes().items()}


def _recipe(name: str) -> dict[str, Any]:
    own = {key: value for key, value in _recipes()[name].items() if key != "summary"}
    return (_recipe(own.pop("like")) if "like" in own else {}) | own


@functools.cache
def _recipes() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("recipes.toml").read_text("utf-8"))
