"""Putting a report's sections on one page."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import polars as pl

import overtone
from overtone.data.output import atomic
from overtone.report.tables import as_csv, as_markdown, shown


@dataclass(frozen=True)
class Chart:
    svg: str
    caption: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    charts: list[Chart] = field(default_factory=list)
    table: pl.DataFrame | None = None


def write_page(path: Path, title: str, verdict: str, method: str, sections: list[Section]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {
        "shown": shown,
        "csv": as_csv,
        "markdown": as_markdown,
        "base64": lambda data: base64.b64encode(
            data.encode() if isinstance(data, str) else data
        ).decode(),
    }
    page = environment.get_template("page.html").render(
        title=title,
        verdict=verdict,
        method=method,
        sections=sections,
        version=overtone.__version__,
        text=pl.String,
    )
    with atomic(path) as draft:
        draft.write_bytes(page.encode(errors="replace"))
