"""Progress of long steps. Library code calls `track`, which is silent outside `shown()`."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, TypeVar

from .console import filtered, harmless, unfiltered

T = TypeVar("T")

_LOG_SECONDS = 10
_shown = ContextVar("shown", default=False)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    token = _shown.set(wanted)
    try:
        yield
    finally:
        _shown.reset(token)


def say(message: str) -> None:
    if _shown.get():
        print(harmless(message), flush=True)


def _terminal() -> Any:
    """A console to draw on, if there is one. While it draws, rich replaces our filters."""
    if not (sys.stdout and sys.stdout.isatty()):
        return None
    from rich.console import Console

    console = Console(file=unfiltered(sys.stdout))
    return console if console.is_terminal else None


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with a line now and then in a log."""
    if not _shown.get():
        yield from items
        return
    if console := _terminal():
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=console) as bar, filtered():
            yield from bar.track(items, total, description=escape(harmless(description)))
        return
    start = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > _LOG_SECONDS:
            reported = time.monotonic()
            left = (reported - start) / done * ((total or done) - done)
            rest = f" of {total:,}, {timedelta(seconds=round(left))} left" if total else ""
            say(f"{description}: {done:,}{rest}")
    say(f"{description}: done in {time.monotonic() - start:.1f} s")


def count(items: Iterable[T], description: str, size: Callable[[T], int], unit: str) -> Iterator[T]:
    """Like `track`, for a stream of unknown length whose items have sizes."""
    if not _shown.get():
        yield from items
        return
    status, done = None, 0
    start = reported = time.monotonic()
    with ExitStack() as stack:
        if console := _terminal():
            status = stack.enter_context(console.status(description))
            stack.enter_context(filtered())
        for item in items:
            yield item
            done, now = done + size(item), time.monotonic()
            line = f"{description}: {done:,} {unit}, {done / max(now - start, 1e-3):,.0f} a second"
            if status:
                status.update(line)
            elif now - reported > _LOG_SECONDS:
                reported = now
                say(line)


def printable(line: str) -> str:
    """For a row of a table: one line, in which every character shows."""
    return "".join(c if c.isprintable() else "\ufffd" for c in line)
