"""Progress of long steps. Library code calls `track`, which is silent outside `shown()`."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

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
        print(message, flush=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with a line now and then in a log."""
    if not _shown.get():
        yield from items
        return
    from rich import get_console, progress

    if get_console().is_terminal:
        yield from progress.track(items, description, total=total)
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
    from rich import get_console

    console, done = get_console(), 0
    start = reported = time.monotonic()
    with console.status(description) if console.is_terminal else nullcontext() as status:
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
    """Corpus text must not drive the terminal."""
    return "".join(c if c.isprintable() else "\ufffd" for c in line)
