"""Files that appear whole or not at all."""

import contextlib
import os
import secrets
import shutil
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from overtone.errors import DataError


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise DataError(f"Two outputs would both be written to {paths[0]}. Give each its own name.")
    for path in paths:
        _check_output(path, inputs)


def _check_output(path: Path, inputs: Sequence[Path | None]) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise DataError(f"The folder {path.parent} does not exist. Make it, or write elsewhere.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise DataError(f"There is no permission to write {path}. Write elsewhere.")
    if any(s and s.is_dir() and path.resolve().is_relative_to(s.resolve()) for s in inputs):
        raise DataError(f"{path} is inside the folder being read. Write it elsewhere.")
    if path.exists() and any(
        source and source.exists() and path.samefile(source) for source in inputs
    ):
        raise DataError(f"{path} is also an input, and would be lost. Write to another file.")


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block ends well."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        with _reaching_disk(draft):
            yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _reaching_disk(path: Path) -> Iterator[None]:
    """Sync while the file is written too, so that a large one does not end in a long wait."""
    finished = threading.Event()

    def keep_syncing() -> None:
        while not finished.wait(0.25):
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):  # nor need it fill the memory
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    with path.open("rb+") as file, ThreadPoolExecutor(1) as pool:
        syncing = pool.submit(keep_syncing)
        try:
            yield
        finally:
            finished.set()
        syncing.result()
    with path.open("rb+") as written:  # anew, since a library may have put another file there
        os.fsync(written.fileno())
