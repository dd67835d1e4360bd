"""Listens on the loopback address, and tells the user where."""

import gc
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn

from ..base import progress
from ..base.errors import HucrfError
from ..tools.live.desk import Desk
from .build import Build
from .guard import Guard
from .routes import application

_LOOPBACK = "127.0.0.1"
_TURN = 0.0005  # seconds, for which a thread that trains may keep a request waiting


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
        guard = Guard(application(desk, build))
        root = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        progress.say(f"Label at {root}/{guard.secret}/")
        progress.say(f"Each answer is saved in {desk.store.path}. Press Ctrl-C to stop.")
        if opens_browser:  # some browsers return only when they are closed
            address = f"{root}/{guard.ticket()}/"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        sys.setswitchinterval(_TURN)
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
