"""Running the service under Uvicorn."""

import contextlib
import os
import socket
import tempfile

from pydantic import BaseModel

import overtone
from overtone.errors import SettingError, needs
from overtone.kernels.threads import thread_count
from overtone.progress import log

TOKEN = "OVERTONE_TOKEN"
_HANDOVER = "OVERTONE_SERVING"  # how each worker process learns what to serve
_UVICORN = {
    "access_log": False,
    "log_level": "warning",
    "server_header": False,
    "ws": "none",
    # Longer than clients and proxies keep a connection, or it may close just as they reuse it.
    "timeout_keep_alive": 75,
}


class _Handover(BaseModel):
    model: str
    threads: int
    local_only: bool


def serve(
    model: str, host: str, port: int, workers: int, threads: int | None, no_auth: bool
) -> None:
    """threads: for each worker; by default the cores are shared out."""
    uvicorn = needs("uvicorn", extra="serve")
    needs("fastapi", extra="serve")
    with contextlib.ExitStack() as stack:
        if workers > 1:  # prometheus_client reads this when it is imported
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="overtone-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        from overtone.serving.gate import is_loopback
        from overtone.serving.reloading import Supervisor

        token = os.environ.get(TOKEN)
        if token and no_auth:
            raise SettingError(f"{TOKEN} is set, and --no-auth asks for none. Drop one of them.")
        if not (token or no_auth or is_loopback(host)):
            raise SettingError(
                f"Other machines could reach {host}. Set {TOKEN} to a secret that callers must "
                "send, or give --no-auth."
            )
        port = _free_port(host, port)
        threads = thread_count(threads) if threads else max(1, thread_count(None) // workers)
        handover = _Handover(model=model, threads=threads, local_only=not (token or no_auth))
        os.environ[_HANDOVER] = handover.model_dump_json()
        # A bad model is refused here, with one message, and not by every worker in a loop.
        app = make_app()
        log.warning(f"Serving {model} at http://{f'[{host}]' if ':' in host else host}:{port}")
        options = {"host": host, "port": port, "factory": True} | _UVICORN
        if workers == 1:
            uvicorn.run(lambda ready=app: ready, **options)
        else:
            del app
            config = uvicorn.Config(f"{__name__}:make_app", workers=workers, **options)
            Supervisor(config, sockets=[config.bind_socket()]).run()


def make_app() -> object:
    from overtone.serving.app import create_app
    from overtone.serving.reloading import Served

    handover = _Handover.model_validate_json(os.environ[_HANDOVER])
    served = Served(lambda: overtone.load(handover.model, handover.threads))
    app = create_app(served, os.environ.get(TOKEN), handover.local_only)
    app.router.lifespan_context = served.reloading_on_sighup
    return app


def _free_port(host: str, port: int) -> int:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        raise SettingError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Change --host or --port."
        ) from None
