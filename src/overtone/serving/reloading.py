"""Changing the served model on SIGHUP.

Each process swaps its model and lives on. Uvicorn would restart the workers, and one that
retires drops the connections it has accepted but not yet read.
"""

import asyncio
import contextlib
import multiprocessing
import os
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor

from uvicorn.supervisors import Multiprocess

from overtone.model.model import Model
from overtone.progress import log

_LONGEST_START = 300  # seconds


class Served:
    """The model in service. A request reads `model` once, so one model answers all of it."""

    def __init__(self, load: Callable[[], Model]) -> None:
        self._load = load
        self.model = self._warm_model()

    def _warm_model(self) -> Model:
        model = self._load()
        model.answers(["Warm up"])  # one text takes another way than several
        model.answers(["Warm", "up"])
        model.explain_all(["Warm up"])[0].top(20)
        return model

    def reload(self) -> None:
        try:
            self.model = self._warm_model()
        except Exception as error:
            log.warning(f"The old model stays in service. {error}")
        else:
            log.warning(f"Process {os.getpid()} serves the new model.")

    @contextlib.asynccontextmanager
    async def reloading_on_sighup(self, _app: object) -> AsyncIterator[None]:
        loader = ThreadPoolExecutor(1)  # one at a time, so that the last file wins
        watched = _runs_in_a_terminal()

        def on_sighup() -> None:
            if watched and not os.isatty(2):  # a closing terminal sends SIGHUP too
                signal.raise_signal(signal.SIGTERM)
            else:
                loader.submit(self.reload)

        if hasattr(signal, "SIGHUP"):
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, on_sighup)
        yield
        loader.shutdown(wait=False, cancel_futures=True)


class Supervisor(Multiprocess):
    def handle_hup(self) -> None:
        for worker in self.processes:
            # The signal would kill one that is still starting.
            if worker.wait_until_ready(_LONGEST_START) and worker.pid:
                os.kill(worker.pid, signal.SIGHUP)


def _runs_in_a_terminal() -> bool:
    """Whether this is a lone process in the foreground."""
    try:
        return not multiprocessing.parent_process() and os.tcgetpgrp(2) == os.getpgrp()
    except (OSError, AttributeError):
        return False
