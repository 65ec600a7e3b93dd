"""The peers' trained models and accuracies, kept between runs. Timings never are.

Delete the folder after changing a peer's version or settings.
"""

import hashlib
from pathlib import Path

from benchmarks.datasets import find_file
from benchmarks.isolation import ROOT

CACHE = ROOT / ".bench-cache"


def entry(folder: Path, name: str) -> Path:
    """Where to keep something computed from a data set. Changed data get a new place."""
    content = b"".join(find_file(folder, part).read_bytes() for part in ("train", "test"))
    place = CACHE / f"{folder.name}-{hashlib.sha256(content).hexdigest()[:8]}"
    place.mkdir(parents=True, exist_ok=True)
    return place / name
