"""Markdown tables, and the machine that they describe."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    details = cpuinfo.read_text() if cpuinfo.exists() else ""
    named = re.search(r"model name\s*: (.+)", details)
    vectors = [flag.upper() for flag in ("avx2", "avx512f") if flag in details]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    parts = [
        named[1] if named else platform.machine(),
        *vectors,
        f"{os.cpu_count()} cores",
        f"{memory / 2**30:.0f} GiB",
        platform.system(),
        f"Python {platform.python_version()}",
    ]
    return ", ".join(parts)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
    print(f"### {title}\n", *lines, "", sep="\n", flush=True)


def ratio(numerator: float, denominator: float) -> str:
    return f"{numerator / denominator:.2f}×"
