"""The commands' jobs as a user would script them with a peer. Run: python -m ... JOB PEER ARGS"""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.contenders import Contender, create
from benchmarks.datasets import Examples, read_file


def _loaded(peer: str, model: str) -> Contender:
    contender = create(peer)
    contender.load(Path(model))
    return contender


def _prepared(contender: Contender, data: str) -> Examples:
    examples = read_file(Path(data))
    return Examples(contender.prepare(examples.texts), examples.labels)


def train(peer: str, data: str, model: str) -> None:
    """One fit, with nothing held out or measured."""
    contender = create(peer)
    contender.fit(_prepared(contender, data))
    contender.save(Path(model))


def predict(peer: str, model: str, data: str, out: str) -> None:
    import polars as pl

    contender, rows = _loaded(peer, model), pl.read_csv(data, infer_schema=False)
    labels = contender.predict(contender.prepare(rows["text"].to_list()))
    rows.with_columns(predicted=pl.Series(labels)).write_csv(out)


def say(peer: str, model: str, text: str) -> None:
    contender = _loaded(peer, model)
    print(contender.predict(contender.prepare([text])))


def evaluate(peer: str, model: str, data: str) -> None:
    from sklearn.metrics import classification_report

    contender = _loaded(peer, model)
    examples = _prepared(contender, data)
    predicted = contender.predict(examples.texts)
    print(classification_report(examples.labels, predicted, zero_division=0))


def inspect(_: str, data: str) -> None:
    examples = read_file(Path(data))
    print(Counter(examples.labels), len(set(examples.texts)), max(map(len, examples.texts)))


def cross_validate(peers: str, data: str, folds: str) -> None:
    for contender in map(create, peers.split(",")):
        examples = _prepared(contender, data)
        for number in range(int(folds)):
            rest, fold = examples.fold(number, int(folds))
            contender.fit(rest)
            print(contender.score(fold))


def distill(peer: str, teacher: str, data: str, model: str) -> None:
    contender = _loaded(peer, teacher)
    texts = _prepared(contender, data).texts
    contender.fit(Examples(texts, list(contender.predict(texts))))
    contender.save(Path(model))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
