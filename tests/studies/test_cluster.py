"""Against a real scheduler and two workers on loopback, one of which is killed midway."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl
import pytest
from distributed import Client

from tests.samples import reviews

DASK = Path(sys.executable).with_name("dask")
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address. The first worker to begin its second job is killed."""
    with contextlib.ExitStack() as stack:

        def start(*args):
            process = stack.enter_context(
                subprocess.Popen([DASK, *args, *LOCAL], cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        found = str(tmp_path / "scheduler.json")
        start("scheduler", "--port", "0", "--scheduler-file", found)
        options = "--scheduler-file", found, "--nthreads", "1", "--no-nanny", "--name"
        workers = {name: start("worker", *options, name) for name in "ab"}
        client = stack.enter_context(Client(scheduler_file=found, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        done = threading.Event()

        def kill_one():
            while not done.is_set():
                states = client.run(
                    lambda dask_worker: (
                        dask_worker.name,
                        dask_worker.state.executed_count,
                        len(dask_worker.state.executing),
                    )
                )
                if busy := [
                    name for name, finished, running in states.values() if finished and running
                ]:
                    workers[busy[0]].kill()
                    return
                time.sleep(0.01)

        killer = threading.Thread(target=kill_one)
        killer.start()
        yield client.scheduler.address
        done.set()
        killer.join()
        assert sum(worker.poll() is not None for worker in workers.values()) == 1


def test_a_study(run, tmp_path, model, cluster, monkeypatch):
    (tmp_path / "here/own").mkdir(parents=True)  # the workers, in another folder, cannot see it
    monkeypatch.chdir(tmp_path / "here")
    Path("own/v.txt").write_text("great 1 0 0 0 0 0 0 1\nawful 0 1 0 0 0 0 0 1\n")
    with Client(cluster, set_as_default=False) as client:
        assert client.submit(model.predict, ["great"]).result() == ["positive"]
    pl.DataFrame(reviews(400, noise=0.3), ["text", "label"], orient="col").write_csv(
        tmp_path / "d.csv"
    )
    command = (
        "study",
        tmp_path / "d.csv",
        "--vary",
        "model=cnn,hybrid",
        "--set",
        "vectors=own/v.txt",
        "--set",
        "dim=8",
        "--repeats",
        "1",
        "--json",
    )
    remote = json.loads(run(*command, "-o", tmp_path / "remote", "--scheduler", cluster).out)
    local = json.loads(run(*command, "-o", tmp_path / "local", "--threads", "2").out)
    for result in (remote, local):
        for row in result["settings"]:
            del row["train_seconds"], row["texts_per_second"]
    assert remote == local
    assert not remote["failures"]


def test_predicting_a_folder(run, tmp_path, model_file, cluster):
    (tmp_path / "in").mkdir()
    for n in range(8):
        pl.DataFrame({"text": reviews(2000, seed=n)[0]}).write_ndjson(
            tmp_path / "in" / f"{n}.jsonl"
        )
    assert (
        run(
            "predict",
            model_file,
            tmp_path / "in",
            "-o",
            tmp_path / "remote",
            "--scheduler",
            cluster,
        ).code
        == 0
    )
    assert run("predict", model_file, tmp_path / "in", "-o", tmp_path / "local").code == 0
    remote, local = (
        {p.name: p.read_bytes() for p in (tmp_path / side).iterdir()}
        for side in ("remote", "local")
    )
    assert remote == local
    assert len(remote) == 8
