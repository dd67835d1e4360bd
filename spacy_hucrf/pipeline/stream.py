"""A stream of `Doc`s in batches, on one thread or several."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from spacy.tokens import Doc

from ..base.batches import batched

BATCH_TOKENS = 16_384  # one kernel call. Between calls, spaCy takes the place of our rows in cache.
Job = tuple[list[Doc], Callable[[], bool]]  # a batch, and a call that returns when it is tagged


def jobs(
    stream: Iterable[Doc], max_docs: int, threads: int, tag: Callable[[list[Doc]], bool]
) -> Iterator[Job]:
    if threads == 1:
        for docs in batched(stream, len, BATCH_TOKENS, max_docs):
            yield docs, partial(tag, docs)
        return
    # A thread reads, decodes and writes its own batch: it stays in one core's cache, and only the
    # two ends need the GIL.
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Job] = deque()
        for docs in batched(stream, len, BATCH_TOKENS, max_docs):
            pending.append((docs, pool.submit(tag, docs).result))
            if len(pending) > 2 * threads:
                yield pending.popleft()
        yield from pending
