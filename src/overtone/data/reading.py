"""From a file to examples."""

from pathlib import Path

import polars as pl

from overtone.data.examples import Examples
from overtone.errors import DataError, suggest


def read_table(path: Path, *needed: str | None) -> pl.DataFrame:
    if not path.is_file():
        raise DataError(f"There is no file at {path}. Check its name.")
    table = (
        pl.read_parquet(path)
        if path.suffix == ".parquet"
        else pl.read_csv(path, infer_schema=False)
    )
    for name in needed:
        if name and name not in table.columns:
            raise DataError(f'{path} has no column "{name}". {suggest(name, table.columns)}')
    return table


def read(
    path: Path, text: list[str] | None, label: str | None, group: str | None = None
) -> Examples:
    texts, labels = (text or ["text"])[0], label or "label"
    table = read_table(path, texts, labels, group)
    groups = table[group].to_list() if group else None
    return Examples(
        table[texts].fill_null("").to_list(), table[labels].to_list(), groups, [texts], labels
    )
