"""A folder with one file for each text, in a sub-folder for each label."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from overtone.data.source import decode, find_encoding
from overtone.data.table import Table, table_of_records
from overtone.data.texts import MAX_TEXT_BYTES
from overtone.errors import DataError

_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


def files_in(folder: Path) -> list[Path]:
    """Without the hidden files that operating systems leave."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(
            p.startswith(".") or p.lower() in _LITTER for p in path.relative_to(folder).parts
        )
    )


def read_folder(folder: Path, encoding: str | None) -> Table:
    def text_of(path: Path) -> str:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise DataError(
                f"{path} is over the limit of {MAX_TEXT_BYTES:,} bytes for a text. Split it."
            )
        data = [path.read_bytes()]
        return "".join(decode(data, encoding or find_encoding(data, str(path)), str(path)))

    def records() -> Iterator[dict[str, Any]]:
        for path in files_in(folder):
            inner = path.relative_to(folder)
            label = inner.parts[0] if len(inner.parts) > 1 else None
            yield {"file": inner.as_posix(), "text": text_of(path), "label": label}

    found = list(records())
    return table_of_records(str(folder), lambda: found, {"format": "folder"}, None)
