"""TF-IDF under a linear SVM."""

import re
from collections.abc import Sequence
from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.contenders import Contender
from benchmarks.contenders.search import suits_characters, validation_split
from benchmarks.datasets import HAN, Examples

FEATURES = {
    "words": {"ngram_range": (1, 2)},
    # The default pattern drops punctuation and one-letter words, which short texts can miss.
    "tokens": {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    "characters 1-3": {"ngram_range": (1, 3), "analyzer": "char"},
    "characters 2-5": {"ngram_range": (2, 5), "analyzer": "char"},
}
COSTS = (0.1, 0.3, 1.0, 3.0)


def words_of(examples: Examples) -> dict[str, str]:
    """The default pattern is faster, but takes a run of Chinese for one word."""
    chinese = sum(bool(re.search(f"[{HAN}]", text)) for text in examples.texts[:20]) > 10
    return {"token_pattern": rf"[^\W{HAN}]+|\w"} if chinese else {}


def tfidf(features: str, examples: Examples) -> TfidfVectorizer:
    words = words_of(examples) if features == "words" else {}
    return TfidfVectorizer(sublinear_tf=True, **FEATURES[features], **words)


def svm(cost: float) -> LinearSVC:
    return LinearSVC(C=cost, random_state=0)


class Svm(Contender):
    features = "words"
    cost = 1.0

    def fit(self, examples: Examples) -> None:
        self.model = make_pipeline(tfidf(self.features, examples), svm(self.cost))
        self.model.fit(examples.texts, examples.labels)

    def predict(self, texts: list[str]) -> Sequence[str]:
        return list(self.model.predict(texts))

    def save(self, path: Path) -> None:
        joblib.dump(self.model, path)

    def load(self, path: Path) -> None:
        self.model = joblib.load(path)


class SearchedSvm(Svm):
    def fit(self, examples: Examples) -> None:
        fitting, validation = validation_split(examples)
        scores = {}
        for features in FEATURES if suits_characters(examples) else ("words", "tokens"):
            vectorizer = tfidf(features, examples)
            seen = vectorizer.fit_transform(fitting.texts)
            unseen = vectorizer.transform(validation.texts)
            for cost in COSTS:
                predicted = svm(cost).fit(seen, fitting.labels).predict(unseen)
                scores[features, cost] = validation.accuracy(predicted)
        self.features, self.cost = max(scores, key=scores.__getitem__)
        print(f"  chose {self.features}, C={self.cost}")
        super().fit(examples)
