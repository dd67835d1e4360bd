"""Tags any amount of text in flat memory, in order."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import IO

from ...base import progress
from ...base.errors import HucrfError
from ...base.outputs import atomic
from ...corpus.raw import STANDARD, Input, Record
from ...executor import Executor
from .forms import Form
from .tagging import Tagging, batches


@contextmanager
def output(out: Path) -> Iterator[IO[bytes]]:
    """A file that appears only once it is whole, or standard output, cleared of messages."""
    if out.is_dir():
        raise HucrfError(f"{out} is a folder. Name the file to write.")
    if out == STANDARD:
        stream = sys.stdout.buffer
        with redirect_stdout(sys.stderr):
            yield stream
    else:
        with atomic(out) as draft, draft.open("wb") as file:
            yield file
        progress.say(f"Wrote {out}")


def tag_files(
    tagging: Tagging, source: Input, out: Path, kind: type[Form], executor: Executor
) -> None:
    with output(out) as file:
        records = source.records()
        first = list(itertools.islice(records, 1))
        plain = None if kind.needs_docs or (first and first[0].doc) else tagging.plain()
        tagger = plain or tagging.pipeline().tagger
        form = kind.of(tagger, tagging.confidence, first[0].fields if first else ())
        totals: Counter[str] = Counter()
        if plain:
            executor = executor.in_threads()  # which share the model and its caches

        def rendered() -> Iterator[bytes]:
            jobs = _numbered(batches(itertools.chain(first, records)))
            done = executor.map(partial(_render, tagging, form), jobs)
            for data, sizes in progress.count(done, "Tagging", lambda x: x[1]["words"], "words"):
                totals.update(sizes)
                yield data

        file.writelines(form.join(rendered()))
        read = f"{totals['texts']:,} texts of {totals['words']:,} words"
        progress.say(f"Found {totals['found']:,} {tagger.target.found} in {read}")
        if not totals["words"]:
            progress.say(progress.printable(f"Warning: there is no text in {source}"))


def _numbered(groups: Iterable[list[Record]]) -> Iterator[tuple[int, list[Record]]]:
    number = 1
    for records in groups:
        yield number, records
        number += len(records)


def _render(tagging: Tagging, form: Form, job: tuple[int, list[Record]]) -> tuple[bytes, dict]:
    first, records = job
    batch = tagging.tag(records, form.needs_docs)
    words, found = sum(x.found.n_tokens for x in batch), sum(len(x.found) for x in batch)
    return form.render(batch, first), {"texts": len(batch), "words": words, "found": found}
