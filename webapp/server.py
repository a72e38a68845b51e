"""Running the app on granian."""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import time
from collections.abc import Callable
from functools import partial
from threading import Thread
from wsgiref.types import WSGIApplication

from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server import MPServer
from sqlalchemy import URL

from study.errors import InputError
from study.store.database import Database
from study.store.studies import StoredStudy

# A stalled upload holds a thread, so there are far more threads than cores. They start on demand.
MOST_REQUESTS = 1000
THREADS = MOST_REQUESTS + 24  # the spare ones refuse
CONNECTIONS = 4096
STOP_WITHIN_S = 3


class Stoppable(MPServer):
    def signal_handler_interrupt(self, *_: object, **__: object) -> None:
        """Granian's handler takes a lock, on which a second signal would wait for ever."""
        Thread(target=super().signal_handler_interrupt).start()


def listener(host: str, port: int) -> socket.socket:
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    )


def free_port(host: str, port: int) -> int:
    """Return the port, or any free one for 0. Granian itself would quietly share a busy port."""
    try:
        with listener(host, port) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. If another server is running there, "
            "stop it; otherwise choose another --port or --host."
        ) from None


def run_server(
    url: URL,
    name: str,
    *,
    host: str,
    port: int,
    workers: int,
    behind_proxy: bool,
    prefix: str,
    when_ready: Callable[[], None],
    model: bytes | None = None,
) -> None:
    """Serve until interrupted. `model` is the caller's own, pickled for the way to the workers."""
    # Otherwise glibc and granian's jemalloc give each thread an arena of memory of its own.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,tcache:false")
    server = Stoppable(
        "sageadvice",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=THREADS,
        backlog=CONNECTIONS,
        backpressure=CONNECTIONS,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=STOP_WITHIN_S,
    )
    Thread(target=once_listening, args=(host, port, when_ready), daemon=True).start()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        loader = partial(worker_app, url, name, behind_proxy, prefix, model)
        server.serve(target_loader=loader, wrap_loader=False)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def reachable(host: str) -> str:
    """Return an address on this machine at which a server bound to `host` answers."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def once_listening(host: str, port: int, then: Callable[[], None]) -> None:
    while True:
        try:
            socket.create_connection((reachable(host), port), timeout=1).close()
        except OSError:
            time.sleep(0.05)
        else:
            return then()


def worker_app(
    url: URL, name: str, behind_proxy: bool, prefix: str, model: bytes | None
) -> WSGIApplication:
    # Imported here because only the workers need Flask.
    from webapp.app import create_app
    from webapp.stalling import at_most, hear_out

    logging.basicConfig(format="%(asctime)s %(message)s")
    Thread(target=end_with_parent, daemon=True).start()
    stored, own = StoredStudy(Database(url), name), pickle.loads(model) if model else None
    app = create_app(stored, behind_proxy=behind_proxy, prefix=prefix, model=own)
    app.after_request(hear_out)
    gc.freeze()  # or each full collection would hold up requests to walk the libraries and cases
    return at_most(MOST_REQUESTS, app)


def end_with_parent() -> None:
    """A worker that outlived a killed server would keep the port from its successor."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
