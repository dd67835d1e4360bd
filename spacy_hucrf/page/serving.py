"""Listens on the loopback address, and tells the user where."""

import gc
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from ..base import progress
from ..base.errors import HucrfError
from ..tools.live.desk import Desk
from .build import Build
from .guard import Guard
from .routes import application

_LOOPBACK = "127.0.0.1"
_TURN, _SHORT_TURN = 0.001, 0.00002  # seconds, for which a thread keeps the GIL from another


class _Urgent:
    """Saving an answer gives up the GIL a hundred times, and each time must wait for training."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._n_waiting = app, 0

    def _count(self, change: int) -> None:
        self._n_waiting += change
        sys.setswitchinterval(_SHORT_TURN if self._n_waiting else _TURN)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_urgent = scope["method"] != "GET"
        self._count(is_urgent)
        try:
            await self._app(scope, receive, send)
        finally:
            self._count(-is_urgent)


@contextmanager
def listening(port: int) -> Iterator[socket.socket]:
    try:
        own = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise HucrfError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --port, or leave it out."
        ) from None
    with own:
        own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield own


def serve(desk: Desk, listener: socket.socket, opens_browser: bool) -> None:
    """Until a signal ends it."""
    with closing(Build(desk)) as build:
        guard = Guard(_Urgent(application(desk, build)))
        root = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        progress.say(f"Label at {root}/{guard.secret}/")
        progress.say(f"Each answer is saved in {desk.store.path}. Press Ctrl-C to stop.")
        if opens_browser:  # some browsers return only when they are closed
            address = f"{root}/{guard.ticket()}/"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        gc.freeze()  # a collection stops every thread, and need not look through the imports
        config = uvicorn.Config(
            guard,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])
