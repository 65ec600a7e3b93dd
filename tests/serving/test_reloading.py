import http.client
import json
import os
import pty
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

import overtone
from tests.samples import reviews


@pytest.mark.parametrize("workers", [1, 2])
def test_sighup_changes_the_model_and_drops_no_connection(start, model, tmp_path, workers):
    model.save(live := tmp_path / "live.ovt")
    new = overtone.train(*reviews(), "ngram")
    with start("--workers", str(workers), model=live) as (process, client):
        notices = (line for line in process.stderr if not line.startswith("Compiling"))

        def reload(expected, voices=workers):
            """Gives the families that are served once each worker has said how it went."""
            process.send_signal(signal.SIGHUP)
            assert {family() for _ in range(20)} <= {"hybrid", "ngram"}
            assert all(expected in next(notices) for _ in range(voices))
            return {family() for _ in range(20)}

        def family():  # on a new connection, which any worker may take
            return client.get("/model", headers={"Connection": "close"}).json()["model"]

        silent = [http.client.HTTPConnection("127.0.0.1", client.base_url.port) for _ in range(8)]
        for connection in silent:
            connection.connect()  # as if its request were still on the way
        assert reload("serves the new model") == {"hybrid"}
        live.write_bytes(b"half a file")
        assert reload(f"The old model stays in service. {live} is not", voices=1) == {"hybrid"}
        new.save(live)
        assert reload("serves the new model") == {"ngram"}
        for connection in silent:
            connection.request("POST", "/predict", '{"texts": ["great"]}')
            assert json.load(connection.getresponse())["predictions"] == new.answers(["great"])
            connection.close()


def test_a_worker_that_restarts_serves_the_last_good_model(start, model, tmp_path):
    model.save(live := tmp_path / "live.ovt")
    with start("--workers", "2", model=live) as (process, client):
        live.write_bytes(b"half a file")
        children = psutil.Process(process.pid).children()
        workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        assert len(workers) == 2
        for worker in workers:
            worker.kill()
        psutil.wait_procs(workers, timeout=60)
        assert httpx.get(f"{client.base_url}/model", timeout=60).json()["model"] == "hybrid"


def test_closing_its_terminal_stops_the_server(model_file):
    ours, theirs = pty.openpty()
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-m", "overtone", "serve", model_file, "--port", "0"]
    with subprocess.Popen([sys.executable, "-c", take_terminal, *command], stdin=theirs) as process:
        try:
            os.close(theirs)
            with open(ours) as terminal:
                url = next(line for line in terminal if "Serving" in line).split()[-1]
                process.send_signal(signal.SIGHUP)  # before the port is open
                with httpx.Client(transport=httpx.HTTPTransport(retries=8)) as client:
                    client.get(f"{url}/health").raise_for_status()
                assert any("serves the new model" in line for line in terminal)
            assert process.wait(60) == 0
        finally:
            process.kill()
