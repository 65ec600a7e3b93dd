"""Wall time of a call."""

from collections.abc import Callable
from time import perf_counter


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The best of the repeats: other work on the machine can only add time."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)
