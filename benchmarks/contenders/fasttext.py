"""fastText, given lower-cased text with its punctuation spaced out."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

import fasttext

from benchmarks.contenders import Contender
from benchmarks.contenders.search import suits_characters, validation_split
from benchmarks.datasets import HAN, Examples
from benchmarks.isolation import THREADS

Settings = Mapping[str, float]

PREFIX = "__label__"
TUNED: Settings = {"wordNgrams": 2, "epoch": 10, "lr": 0.5, "dim": 10}
LONGER: Settings = {"wordNgrams": 2, "epoch": 25, "lr": 0.5}
WORD_SETTINGS: list[Settings] = [{}, TUNED, LONGER]
QUICK_SETTINGS: list[Settings] = [
    {**TUNED, "bucket": 200_000, **more}
    for more in ({}, {"epoch": 25, "lr": 1.0}, {"epoch": 25, "lr": 1.0, "dim": 50})
]
# Short n-grams serve scripts without spaces; longer ones, rich morphology.
CHARACTER_SETTINGS: list[Settings] = [
    {**LONGER, "dim": 32, "minn": low, "maxn": high} for low, high in ((1, 3), (3, 5))
]


class FastText(Contender):
    def __init__(self, settings: Settings = TUNED) -> None:
        self.settings = settings

    def prepare(self, texts: list[str]) -> list[str]:
        lowered = (text.lower().replace("<br />", " ") for text in texts)
        return [" ".join(re.findall(r"\w+|[^\w\s]", text)) for text in lowered]

    def fit(self, examples: Examples) -> None:
        rows = examples.shuffled()  # fastText learns in file order
        pairs = zip(rows.labels, rows.texts, strict=True)
        with NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{PREFIX}{label} {text}\n" for label, text in pairs)
            file.flush()
            self.model = fasttext.train_supervised(
                file.name, thread=THREADS, verbose=0, **self.settings
            )

    def predict(self, texts: list[str]) -> Sequence[str]:
        labels, _ = self.model.predict(texts)
        return [best.removeprefix(PREFIX) for (best,) in labels]

    def probabilities(self, texts: list[str]) -> list[dict[str, float]]:
        return [
            {
                label.removeprefix(PREFIX): share
                for label, share in zip(labels, shares.tolist(), strict=True)
            }
            for labels, shares in zip(*self.model.predict(texts, k=-1), strict=True)
        ]

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))

    def load(self, path: Path) -> None:
        self.model = fasttext.load_model(str(path))


class QuickFastText(FastText):
    """With Chinese cut into characters, and the cheapest settings that are near its best."""

    def __init__(self) -> None:
        super().__init__(QUICK_SETTINGS[0])

    def prepare(self, texts: list[str]) -> list[str]:
        return super().prepare([re.sub(f"[{HAN}]", r" \g<0> ", text) for text in texts])

    def choose(self, examples: Examples) -> Settings:
        scores = [validation_accuracy(settings, examples) for settings in QUICK_SETTINGS]
        return next(s for s, x in zip(QUICK_SETTINGS, scores, strict=True) if x >= max(scores) - 1)


def validation_accuracy(settings: Settings, examples: Examples) -> float:
    fitting, validation = validation_split(examples)
    candidate = FastText(settings)
    candidate.fit(fitting)
    return candidate.score(validation)


class SearchedFastText(FastText):
    def fit(self, examples: Examples) -> None:
        characters = CHARACTER_SETTINGS if suits_characters(examples) else []
        self.settings = max(
            WORD_SETTINGS + characters, key=lambda s: validation_accuracy(s, examples)
        )
        print(f"  chose {self.settings}")
        super().fit(examples)
