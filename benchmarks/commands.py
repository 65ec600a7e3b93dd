"""Every command as a whole process, beside a script that does the bare job with a peer."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.options import Options
from benchmarks.processes import Usage, run_overtone, run_peer
from benchmarks.tables import print_table, ratio

FOLDS = "--folds 3 --repeats 1"
# Each job's title, our command and the peer's. D is the data; names in capitals are files.
JOBS = {
    "inspect": ("inspect D", "inspect polars D"),
    "train ngram": ("train D --model ngram -o N", "train fasttext-quick D F"),
    "train": ("train D -o M", "train model2vec D V"),
    "predict": ("predict M D -o OUT.csv", "predict fasttext-quick F D OUT.csv"),
    "predict --say": ("predict M --say good", "say fasttext-quick F good"),
    "explain": ("explain M good", ""),
    "evaluate": ("evaluate M D", "evaluate fasttext-quick F D"),
    "compare": (
        f"compare D --models svm,naive-bayes {FOLDS} -o DIR",
        "cross_validate svm-plain,sklearn-naive-bayes D 3",
    ),
    "study": (
        f"study D --model ngram --vary c=5,20 {FOLDS} -o DIR",
        "cross_validate fasttext-quick,fasttext-quick D 3",
    ),
    "audit": ("audit D --model ngram --folds 3 -o OUT.csv", "cross_validate fasttext-quick D 3"),
    "distill": ("distill M D --model ngram -o S", "distill fasttext-quick F D S"),
    "tune --budget 20s": ("tune D --budget 20s -o DIR/T", ""),
}
_FILES = ("M", "N", "F", "V", "S", "DIR", "DIR/T", "OUT.csv")
_SLOWEST_PEER_BYTES = 5e6  # model2vec trains for many minutes on more


def best(job: str, run: Callable[..., Usage], data: Path, scratch: Path) -> Usage:
    """A short job runs twice, since the first may have to compile."""
    places = {"D": data} | {name: scratch / name for name in _FILES}

    def once() -> Usage:
        shutil.rmtree(places["DIR"], ignore_errors=True)
        places["DIR"].mkdir()
        return run(*(places.get(word, word) for word in job.split()))

    first = once()
    return min(first, once()) if first.seconds < 8 else first


def run(options: Options) -> None:
    for folder in options.folders("200-rows", "100k-rows", "million-rows"):
        data, rows = folder / "train.csv", []
        with TemporaryDirectory() as scratch:
            for title in options.models(*JOBS):
                job, peer_job = JOBS[title]
                ours, beside = best(job, run_overtone, data, Path(scratch)), ["", "", ""]
                too_long = "model2vec" in peer_job and data.stat().st_size > _SLOWEST_PEER_BYTES
                if peer_job and options.peers(peer := peer_job.split()[1]) and not too_long:
                    theirs = best(peer_job, run_peer, data, Path(scratch))
                    beside = [peer, f"{theirs.seconds:.2f}", ratio(theirs.seconds, ours.seconds)]
                rows.append([title, f"{ours.seconds:.2f}", f"{ours.peak_mb:,.0f}", *beside])
        header = ["Command", "Seconds", "Peak MB", "Peer", "Its seconds", "Times as fast"]
        print_table(f"Commands on {folder.name}", header, rows)
