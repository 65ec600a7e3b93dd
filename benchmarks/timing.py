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


def text_seconds(predict: Callable[[list[str]], object], texts: list[str]) -> tuple[float, float]:
    """Seconds a text in one call and in a call each. A slow contender gets fewer texts."""
    typical = seconds(lambda: predict(texts[:200]), 2) / len(texts[:200])
    count = min(max(int(0.3 / typical), 200), 50_000)
    many = (texts * -(-count // len(texts)))[:count]
    alone = [[text] for text in many[:1000]]
    alone = alone[: max(20, int(0.1 / seconds(lambda: predict(alone[0]), 2)))]
    return (
        seconds(lambda: predict(many), 3) / len(many),
        seconds(lambda: list(map(predict, alone)), 3) / len(alone),
    )
