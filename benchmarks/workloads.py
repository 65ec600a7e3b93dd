"""Inputs of many shapes, made from the public data sets and laid out as data sets themselves."""

import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.cache import CACHE
from benchmarks.datasets import Examples, read

Maker = Callable[[Path, str], Examples]
_TAGS = ("#mood", "#fail", "#tbt", "#NewYear", "#win")
_EMOJI = "😂😍😭🔥👍🙄"


def sample(name: str, rows: int, data: Path, part: str) -> Examples:
    return read(data / name, part).shuffled().split(rows)[0]


def tweets(data: Path, part: str) -> Examples:
    """Reddit comments with handles, hashtags, links and emoji added: neutral or not."""
    comments, rng = sample("goemotions", 10_000, data, part), random.Random(part)

    def dress(text: str) -> str:
        extras = (rng.choice(_TAGS), rng.choice(_EMOJI), f"https://t.co/{rng.getrandbits(40):x}")
        return " ".join([f"@user{rng.randrange(10**5)}", text, *rng.sample(extras, 2)])

    labels = ["neutral" if label == "neutral" else "emotional" for label in comments.labels]
    return Examples(list(map(dress, comments.texts)), labels)


def many_classes(data: Path, part: str) -> Examples:
    """A bank query and a comment, labelled with the pair: 75 intents times 8 emotions."""
    rng = random.Random(part)

    def commonest(name: str, count: int) -> list[tuple[str, str]]:
        counts = Counter(read(data / name, "train").labels).most_common(count)
        kept = {label for label, _ in counts}
        return [row for row in zip(*read(data / name, part).pair, strict=True) if row[1] in kept]

    queries, comments = commonest("banking77", 75), commonest("goemotions", 8)
    emotions = sorted({label for _, label in comments})
    by_emotion = [[row for row in comments if row[1] == label] for label in emotions]
    rows = [
        (rng.choice(queries), rng.choice(rng.choice(by_emotion)))
        for _ in range(12_000 if part == "train" else 3000)
    ]
    return Examples([f"{a[0]} {b[0]}" for a, b in rows], [f"{a[1]}+{b[1]}" for a, b in rows])


def spliced(rows: int, data: Path, part: str) -> Examples:
    """Any number of distinct short texts: two of SST-2's phrases that share a label."""
    source, rng = read(data / "sst2", "phrases" if part == "train" else part), random.Random(part)
    alike: dict[str, list[str]] = {label: [] for label in sorted(set(source.labels))}
    for text, label in zip(*source.pair, strict=True):
        alike[label].append(text)
    labels = rng.choices(list(alike), k=rows if part == "train" else 5000)
    return Examples([" ".join(rng.sample(alike[label], 2)) for label in labels], labels)


WORKLOADS: dict[str, Maker] = {
    "200-rows": partial(sample, "uci_sentences", 200),
    "tweets": tweets,
    "reviews": partial(sample, "imdb", 5000),
    "chinese": partial(sample, "waimai", 10_000),
    "hebrew": partial(sample, "hebrew_tokens", 10_000),
    "77-classes": partial(sample, "banking77", 10_000),
    "600-classes": many_classes,
    "100k-rows": partial(spliced, 100_000),
    "million-rows": partial(spliced, 1_000_000),
}
SMALL = tuple(WORKLOADS)[:-2]


def folder_of(name: str, data: Path) -> Path:
    """A workload's folder, made on first use, or else the data set of that name."""
    if name not in WORKLOADS:
        return data / name
    folder = CACHE / "workloads" / name
    if not (folder / "test.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part in ("train", "test"):
            texts, labels = WORKLOADS[name](data, part).pair
            pl.DataFrame({"text": texts, "label": labels}).write_csv(folder / f"{part}.csv")
    return folder
