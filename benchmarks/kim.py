"""Kim's four recipes and bigram NBSVM, on the splits and the plain folds of their papers."""

from pathlib import Path
from statistics import fmean

from benchmarks.datasets import read
from benchmarks.isolation import side_by_side
from benchmarks.options import Options
from benchmarks.tables import print_table

SETS = ("mr", "sst1", "sst2", "subj", "trec", "cr", "mpqa")
CROSS_VALIDATED = ("mr", "subj", "cr", "mpqa")
FOLDS = 10
FOLDS_RUN = {"kim-rand": 10, "ngram": 10}  # the other recipes run the first three
# Kim 2014; harvardnlp/sent-conv-torch; Wang and Manning 2012.
PUBLISHED = {
    "kim-rand": (76.1, 45.0, 82.7, 89.6, 91.2, 79.8, 83.4),
    "kim-static": (81.0, 45.5, 86.8, 93.0, 92.8, 84.7, 89.6),
    "kim-non-static": (81.5, 48.0, 87.2, 93.4, 93.6, 84.3, 89.5),
    "kim-multichannel": (81.1, 47.4, 88.1, 93.2, 92.2, 85.0, 89.4),
}
REPEATED = (75.9, 42.2, 83.5, 89.2, 88.2, 78.3, 84.6)
NBSVM = {"imdb": 91.2, "mr": 79.4, "cr": 81.8, "mpqa": 86.3, "subj": 93.2}


def measure(name: str, folder: Path) -> float:
    import overtone

    settings = {"threads": 1, "ngrams": 2} if name == "ngram" else {"threads": 1}
    train, test = read(folder, "train"), read(folder, "test")
    splits = [(train, test)]
    if folder.name in CROSS_VALIDATED:
        everything = (train + test).shuffled()
        splits = [everything.fold(number, FOLDS) for number in range(FOLDS_RUN.get(name, 3))]
    elif folder.name.startswith("sst"):
        splits, settings["valid"] = [(read(folder, "phrases"), test)], read(folder, "dev").pair
    models = (overtone.train(*a.pair, name, test=b.pair, **settings) for a, b in splits)
    return 100 * fmean(model.info.held_out.metrics.accuracy for model in models)


def run(options: Options) -> None:
    names = options.models("ngram", *PUBLISHED)
    if "ngram" in names:
        ours = side_by_side(measure, [("ngram", options.data / name) for name in NBSVM])
        rows = [["`ngram`", *(f"{x:.1f}" for x in ours)], ["published", *map(str, NBSVM.values())]]
        print_table("NBSVM with bigrams, accuracy in %", ["", *NBSVM], rows)
    for name in filter(PUBLISHED.__contains__, names):
        ours = side_by_side(measure, [(name, options.data / part) for part in SETS])
        rows = [
            [f"`{name}`", *(f"{x:.1f}" for x in ours)],
            ["published", *map(str, PUBLISHED[name])],
        ]
        rows += [["as repeated", *map(str, REPEATED)]] * (name == "kim-rand")
        print_table(f"{name}, accuracy in %", ["", *SETS], rows)
