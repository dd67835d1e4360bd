"""Ends a command promptly when it is told to, with its workers and without its drafts."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

_SIGNALS = [x for x in signal.Signals if x.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_GRACE_SECONDS = 3
_POLL_SECONDS = 0.2

# It reads the numbers of the signals that its parent gets, and ends when the pipe is closed.
_WATCHDOG = f"""
import os, signal, sys
signal.signal(signal.SIGALRM, lambda *_: os.kill(int(sys.argv[1]), signal.SIGKILL))
while number := os.read(0, 1):
    if number[0] in {list(map(int, _SIGNALS))} and not signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.alarm({_GRACE_SECONDS})
"""


class _Stopped(KeyboardInterrupt):
    """Holds the signal's number."""


@contextmanager
def on_signals() -> Iterator[None]:
    """On Ctrl-C, SIGTERM or SIGHUP, kill the workers, unwind the block and end the process."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # Under nohup, a signal stays ignored.
    caught = [x for x in _SIGNALS if signal.getsignal(x) not in (signal.SIG_IGN, None)]

    def stop(number: int, _: object) -> None:
        for each in caught:  # a second signal must not break off the tidying
            signal.signal(each, lambda *_: None)
        for worker in multiprocessing.active_children():  # first, since they write to the drafts
            worker.terminate()
        raise _Stopped(number)

    with ExitStack() as undo:
        if os.name == "posix":
            undo.enter_context(_watchdog())
        for number in caught:
            undo.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        except _Stopped as stopped:
            status = 128 + stopped.args[0]
            if any(not x.daemon for x in threading.enumerate() if x is not threading.main_thread()):
                os._exit(status)  # Python would wait for the thread's task
            raise SystemExit(status) from None


@contextmanager
def _watchdog() -> Iterator[None]:
    """Kill this process if it is still in the block some seconds after a signal.

    Python runs no handler during a long call into C, nor while a thread in such a call holds the
    GIL, as one that matches a regular expression does. Only another process can end it then.
    """
    command = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdin
        os.set_blocking(process.stdin.fileno(), False)
        before = signal.set_wakeup_fd(process.stdin.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
            process.kill()


@contextmanager
def deaf_to_hangups() -> Iterator[None]:
    """Processes that start in the block do not get SIGHUP."""
    with ExitStack() as undo:
        if os.name == "posix":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def when_ended(pid: int, action: Callable[[], object]) -> None:
    """Call `action` in a thread once another process has ended, however it ends."""
    import psutil

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        action()

    threading.Thread(target=wait, daemon=True).start()
