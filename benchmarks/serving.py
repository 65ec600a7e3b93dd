"""The HTTP service beside peers behind the same stack, and under load. All on loopback."""

import asyncio
import contextlib
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.datasets import read
from benchmarks.isolation import PEERS_PYTHON, ROOT, environment
from benchmarks.options import Options
from benchmarks.prediction import trained
from benchmarks.tables import print_table, ratio

PEERS = ("model2vec", "fasttext-quick")
SINGLES, BATCH = 1000, 256
LOAD, CONNECTIONS, ROUNDS, PATIENCE = 100_000, 64, 5, 120


@contextlib.contextmanager
def server(name: str, model: Path) -> Iterator[tuple[int, int]]:
    """Its port and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ours = [sys.executable, "-m", "overtone", "serve", model, "--port"]
    command = (
        [PEERS_PYTHON, "-m", "benchmarks.contenders.served", name, model] if name in PEERS else ours
    )
    with subprocess.Popen([*command, str(port)], cwd=ROOT, env=environment()) as process:
        try:
            for _ in range(10 * PATIENCE):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port, process.pid
        finally:
            process.terminate()


def requests_of(texts: list[str], size: int, count: int) -> list[bytes]:
    bodies = (
        json.dumps({"texts": texts[n * size : (n + 1) * size]}).encode() for n in range(count)
    )
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    return [head % len(body) + body for body in bodies]


def send(port: int, requests: list[bytes], connections: int = 1) -> list[float]:
    """Each request's seconds. Any reply but 200 is an error."""
    waiting, times = iter(requests), []

    async def one_connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in waiting:
            started = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(head.decode())
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            times.append(time.perf_counter() - started)
        writer.close()

    async def everything() -> None:
        await asyncio.wait_for(
            asyncio.gather(*(one_connection() for _ in range(connections))), PATIENCE
        )

    asyncio.run(everything())
    return times


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def compare(folder: Path, ours: list[str], peers: list[str], load: bool) -> list[list[str]]:
    texts = read(folder, "test").shuffled().texts
    texts *= -(-SINGLES * 3 // len(texts))
    singles, batches = requests_of(texts, 1, SINGLES), requests_of(texts, BATCH, 10)
    with TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(server(name, trained(name, folder, Path(scratch))))
            for name in ours + peers
        ]
        # In turns, so that the machine's moods fall on all alike.
        rounds = [
            [[np.median(send(port, kind)) for kind in (singles, batches)] for port, _ in servers]
            for _ in range(ROUNDS)
        ]
        if load:
            under_load(*servers[0], singles)
    best = np.min(rounds, axis=0)
    fastest = best[len(ours) :].min(axis=0) if peers else best[0]
    return [
        [
            folder.name,
            name,
            f"{one * 1e6:.0f} ({ratio(fastest[0], one)})",
            f"{BATCH / many:,.0f} ({ratio(fastest[1], many)})",
        ]
        for name, (one, many) in zip(ours + peers, best, strict=True)
    ]


def under_load(port: int, pid: int, singles: list[bytes]) -> None:
    times, memory, started = [], [], time.perf_counter()
    for _ in range(4):
        times += send(port, singles * (LOAD // 4 // len(singles)), CONNECTIONS)
        memory.append(resident_mb(pid))
    rate = len(times) / (time.perf_counter() - started)
    quantiles = (f"{1e3 * t:.1f}" for t in np.quantile(times, [0.5, 0.99]))
    print_table(
        f"One-text requests over {CONNECTIONS} connections, all answered 200",
        ["Requests", "A second", "Median, ms", "p99, ms", "MB after each quarter"],
        [[f"{len(times):,}", f"{rate:,.0f}", *quantiles, ", ".join(f"{m:.0f}" for m in memory)]],
    )


def run(options: Options) -> None:
    folders = options.folders("imdb", "tweets", "chinese", "hebrew", "77-classes", "600-classes")
    names = options.models("hybrid"), options.peers(*PEERS)
    print_table(
        "POST /predict over one connection (times as fast as the fastest peer)",
        ["Data", "Model", "One text, µs", f"Texts a second in batches of {BATCH}"],
        [row for at in folders for row in compare(at, *names, load=at.name == "imdb")],
    )
