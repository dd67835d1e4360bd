import os
import socket
from functools import partial
from itertools import count, islice

import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf import executor as executor_module
from spacy_hucrf.executor import open_executor


@pytest.fixture(scope="module", params=[1, 2])
def executor(request):
    with open_executor(request.param) as executor:
        yield executor


def test_results_come_in_order(executor):
    assert list(executor.map(partial(pow, 2), range(20))) == [2**i for i in range(20)]
    assert list(executor.map(abs, [])) == []


def test_items_are_read_only_a_little_ahead(executor):
    items = count()
    assert list(islice(executor.map(abs, items), 3)) == [0, 1, 2]
    assert next(items) <= 3 + 2 * executor.workers


def test_an_error_reaches_the_caller(executor):
    def refuse(item):
        raise HucrfError(f"item {item} is bad")

    with pytest.raises(HucrfError, match="item 0 is bad"):
        list(executor.map(refuse, range(5)))
    assert list(executor.map(abs, [-1, -2])) == [1, 2]


def test_one_item_runs_in_this_process_and_more_in_workers(executor):
    def pids(n):
        return set(executor.map(lambda _: os.getpid(), range(n)))

    assert pids(1) == {os.getpid()}
    assert (os.getpid() in pids(4)) == (executor.workers == 1)


@pytest.mark.parametrize(("workers", "shared"), [(1, True), (2, True), (3, False)])
def test_a_few_workers_can_be_threads(workers, shared):
    with open_executor(workers) as executor:
        found = list(executor.in_threads().map(lambda i: (i, os.getpid()), range(9)))
    assert (found == [(i, os.getpid()) for i in range(9)]) == shared


def test_a_dead_local_worker_is_reported():
    with open_executor(2) as executor, pytest.raises(HucrfError, match="fewer --workers"):
        list(executor.map(os._exit, [1, 1]))


def test_negative_workers_are_refused():
    with pytest.raises(HucrfError, match="--workers"), open_executor(-1):
        pass


def test_killing_a_dask_worker_loses_nothing(tmp_path):
    distributed = pytest.importorskip("distributed")
    died = tmp_path / "died"

    def square(item):
        if item == 5 and not died.exists():
            died.touch()
            os._exit(1)
        return item**2

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as dask,
        open_executor(scheduler=dask.scheduler_address) as executor,
    ):
        assert executor.workers == 2
        assert list(executor.map(square, range(20))) == [i**2 for i in range(20)]
    assert died.exists()


def test_a_missing_scheduler_is_reported(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executor_module, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:  # Ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(HucrfError, match="no Dask scheduler"), open_executor(0, address):
            pass
