"""Runs a function over items: in this process, in local workers or on a Dask cluster."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from .base.errors import HucrfError
from .base.stopping import deaf_to_hangups, when_ended

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 30
_MAX_THREADS = 2  # Part of tagging holds the GIL, so more would only wait.
_IDLE_SECONDS = 300


def _run(function: Callable[[T], R], item: T) -> R:
    # One thread a task: workers do not fight over cores, and sums have one order everywhere.
    with threadpool_limits(1):
        return function(item)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which kills us
    when_ended(parent, lambda: os._exit(1))


def _in_order(submit: Callable[[T], Any], items: Iterable[T], in_flight: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= in_flight:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KeyboardInterrupt:
        pending.clear()  # nobody waits for these
        raise
    finally:
        # Let running tasks end: the caller may be about to remove the folder they write to.
        for future in pending:
            if not future.cancel() and hasattr(future, "running"):
                future.exception()


class Executor:
    """Runs tasks in this process. Tasks are idempotent, and name big inputs by absolute path."""

    workers = 1

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(item)` in the items' order, reading at most two items a worker ahead."""
        return (_run(function, item) for item in items)

    def in_threads(self) -> "Executor":
        """With a few threads in place of local processes, for tasks that often release the GIL."""
        return _Threads(self.workers) if self.workers <= _MAX_THREADS else self


class _Threads(Executor):
    def __init__(self, workers: int) -> None:
        self.workers = workers

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        if self.workers == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(self.workers)
        try:
            yield from _in_order(lambda item: pool.submit(function, item), items, 2 * self.workers)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class _Processes(Executor):
    def __init__(self, workers: int, cleanup: ExitStack) -> None:
        self.workers = workers
        self._cleanup = cleanup

    @cached_property
    def _pool(self) -> Any:
        # Unlike multiprocessing, loky neither forks nor runs the user's script again.
        from joblib.externals.loky import ProcessPoolExecutor

        start = partial(_start_worker, os.getpid())
        with deaf_to_hangups():  # or loky's own helper dies before we have tidied up
            pool = ProcessPoolExecutor(self.workers, timeout=_IDLE_SECONDS, initializer=start)
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        return pool

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        from joblib.externals.loky import BrokenProcessPool

        items = iter(items)
        head = list(islice(items, 2))
        if len(head) < 2:
            yield from super().map(function, head)
            return
        submit = partial(self._pool.submit, _run, function)
        try:
            yield from _in_order(submit, chain(head, items), 2 * self.workers)
        except BrokenProcessPool as error:
            raise HucrfError(
                "A worker process died, most likely for lack of memory. Use fewer --workers."
            ) from error


class _Dask(Executor):
    def __init__(self, scheduler: str, cleanup: ExitStack) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise HucrfError(
                "--scheduler needs Dask. Install it with `pip install distributed`."
            ) from None
        try:
            self._client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            cleanup.callback(self._client.close)
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise HucrfError(
                f"Found no Dask scheduler with workers at {scheduler} ({error}). Start "
                "`dask scheduler` and `dask worker`, or leave --scheduler out."
            ) from None
        self.workers = sum(self._client.nthreads().values())

    def in_threads(self) -> Executor:
        return self

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        from distributed import KilledWorker

        submit = partial(self._client.submit, _run, function, pure=False)
        try:
            yield from _in_order(submit, items, 2 * self.workers)
        except KilledWorker as error:
            raise HucrfError(
                "One task killed several Dask workers in turn. Give the workers more memory."
            ) from error


@contextmanager
def open_executor(workers: int = 0, scheduler: str | None = None) -> Iterator[Executor]:
    """An executor on `workers` local processes (0: one a core), or on a Dask `scheduler`.

    Local processes start only once a map has two items. Dask's workers must see the same files.
    """
    if workers < 0:
        raise HucrfError(f"--workers must be 0 (one a core) or more, not {workers}.")
    if not workers:
        from joblib import cpu_count  # it heeds a container's quota, but is slow to import

        workers = cpu_count()
    with ExitStack() as cleanup:
        if scheduler:
            yield _Dask(scheduler, cleanup)
        else:
            yield _Processes(workers, cleanup) if workers > 1 else Executor()
