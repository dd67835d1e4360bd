"""The labelling page: a script answers from CoNLL-2003's gold labels, over HTTP.

python benchmarks/page.py DATA_DIR [--only SECTION ...]
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

import httpx
import numpy as np
import psutil
import srsly
from accuracy import ROBERTA
from bench import Bench, dev_test, evaluate, heading, row
from spacy.tokens import Doc

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.corpus.labelled.answers import records_of
from spacy_hucrf.corpus.raw import read_lines
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.model.targets import ENTS, Mark
from spacy_hucrf.tools.live.learner import Learner

LABELS = ["PER", "ORG", "LOC", "MISC"]
PASSAGES, BURST = 300, 5  # the script lets the model catch up after each burst of answers
TEACHERS = {"No teacher": (), "With a teacher": ("--teacher", ROBERTA)}


class Page:
    """Makes the requests that the page's script makes."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = psutil.Process(process.pid)
        address = next(x[0] for line in process.stdout if (x := re.search(r"http\S+", line)))
        self._client = httpx.Client(base_url=f"{address}api/", timeout=60, trust_env=False)

    def ask(self, method: str, path: str, **body: object) -> dict:
        return self._client.request(method, path, json=body).raise_for_status().json()

    def next(self) -> dict:
        while not (passage := self.ask("POST", "next")["passage"]):
            time.sleep(0.02)
        return passage

    def answer(self, passage: dict, marks: list[Mark]) -> None:
        self.ask("PUT", f"answers/{passage['key']}", marks=marks, labels=LABELS)

    def wait(self, until=lambda state: not state["busy"]) -> None:
        while not until(state := self.ask("GET", "state")):
            assert not state["faults"], state["faults"]
            time.sleep(0.05)


@contextmanager
def served(texts: Path, answers: list[dict] = (), *flags: str) -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as folder:
        srsly.write_jsonl(file := Path(folder, "labels.jsonl"), answers)
        given = [texts, file, "--labels", ",".join(LABELS), "--no-browser", *flags]
        command = [sys.executable, "-m", "spacy", "hucrf", "label", *given]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Page(process)
            finally:
                process.terminate()


def sentences(bench: Bench) -> list[Doc]:
    every = chain.from_iterable(map(given_sentences, bench.docs("conll2003", "train")))
    return [sentence.as_doc() for sentence in every]


def conll_pool(bench: Bench) -> Path:
    """The training part without its labels, a sentence a line."""
    with atomic(path := bench.work / "page" / "conll.txt") as draft:
        draft.write_text("".join(f"{doc.text}\n" for doc in sentences(bench)), "utf-8")
    return path


def news_pool(bench: Bench, n_words: int) -> Path:
    files = sorted((bench.data / "raw" / "news").iterdir())
    left = [n_words]

    def fits(line: str) -> bool:
        left[0] -= line.count(" ") + 1
        return left[0] > 0

    with atomic(path := bench.work / "page" / f"news-{n_words}.txt") as draft:
        lines = chain.from_iterable(read_lines(file, "utf-8") for file in files)
        draft.write_text("\n".join(takewhile(fits, lines)), "utf-8")
    return path


def gold(lines: list[Doc], passage: dict) -> tuple[Doc, list[Mark]]:
    """The page may offer a part of a line."""
    doc = lines[int(passage["place"].rpartition(" ")[2]) - 1]
    start = doc.text.index(passage["text"])
    part = doc.char_span(start, start + len(passage["text"]), alignment_mode="expand").as_doc()
    marks = [Mark(a - start, b - start, label) for a, b, label in ENTS.marks(doc)]
    return part, [x for x in marks if x.start >= 0 and x.end <= len(passage["text"])]


def corrections(guessed: list[dict], wanted: list[Mark]) -> int:
    """A mark that is made replaces those that it touches. Any other wrong one must be removed."""
    guesses = {Mark(x["start"], x["end"], x["label"]) for x in guessed}
    made = set(wanted) - guesses
    wrong = guesses - set(wanted)
    return len(made) + sum(
        not any(x.start < y.end and y.start < x.end for y in made) for x in wrong
    )


def _label(bench: Bench, flags: tuple[str, ...]) -> dict:
    lines, docs = sentences(bench), []
    counts = np.zeros((2, 2))  # corrections and marks, of the chosen passages and of the drawn
    with served(conll_pool(bench), (), *flags) as page:
        for number in range(PASSAGES):
            if number % BURST == 0:
                page.wait()
            doc, wanted = gold(lines, passage := page.next())
            page.answer(passage, wanted)
            docs.append(doc)
            counts[int(passage["drawn"])] += corrections(passage["marks"], wanted), len(wanted)
    learner = Learner("en", "", "", None, "")
    with tempfile.TemporaryDirectory() as folder:
        learner.pretrain([doc.text for doc in lines], Path(folder))
        recipe = Recipe(learner.recipe(over_layers=False).config)

        def f1(train: list[Doc]) -> dict[str, float]:
            return evaluate(bench, "conll2003", recipe.fit_quietly(train).pipe)

        n_words, drawn = sum(map(len, docs)), []
        for seed in range(3):
            shuffled = random.Random(seed).sample(lines, len(lines))
            drawn.append(f1(shuffled[: np.searchsorted(np.cumsum([*map(len, shuffled)]), n_words)]))
        shares = [np.divide(*counts.sum(axis=0)), np.divide(*counts[1])]
        return {"work": shares, "words": n_words, "chosen": [f1(docs)], "drawn": drawn}


def work(bench: Bench) -> None:
    columns = "Corrections a mark", "On the drawn passages", "Words", "Their F1, dev / test"
    heading("", *columns, "As many at random")
    for title, flags in TEACHERS.items():
        found = bench.cached(["page", flags], partial(_label, bench, flags))
        scores = (dev_test(found[key]) for key in ("chosen", "drawn"))
        row(title, *(f"{x:.2f}" for x in found["work"]), f"{found['words']:,}", *scores)


def _waits(bench: Bench, flags: tuple[str, ...]) -> dict:
    lines, waits, delays = sentences(bench), [], []
    answers = [
        x for doc in random.Random(0).sample(lines, 1000) for x in records_of(doc, {}, LABELS)
    ]
    with served(conll_pool(bench), answers, *flags) as page:
        passage = page.next()
        for is_hasty in [False] * 8 + [True] * 60:
            page.wait(lambda state, is_hasty=is_hasty: is_hasty or not state["busy"])
            wanted, start = gold(lines, passage)[1], time.perf_counter()
            page.answer(passage, wanted)
            passage = page.next()
            if is_hasty:
                waits.append(time.perf_counter() - start)
                time.sleep(0.5)
            else:
                page.wait(lambda state: state["learned"] == state["revision"])
                delays.append(time.perf_counter() - start)
    return {"wait": np.quantile(waits, 0.95), "delay": max(delays)}


def waits(bench: Bench) -> None:
    heading("At 1,000 answers", "Enter to the next passage, 95%", "To the guesses, at most")
    for title, flags in TEACHERS.items():
        found = _waits(bench, flags)
        row(title, f"{1000 * found['wait']:.0f} ms", f"{found['delay']:.1f} s")


def pools(bench: Bench) -> None:
    heading("Words", "First passage", "The most memory, up to the end of pre-training")
    for n_words in (1_000_000, 10_000_000):
        texts, start, sizes = news_pool(bench, n_words), time.perf_counter(), []
        with served(texts) as page:
            passage, seconds = page.next(), time.perf_counter() - start
            page.answer(passage, [Mark(*passage["tokens"][0], LABELS[0])])
            page.wait(
                lambda x, own=sizes: own.append(page.process.memory_info().rss) or not x["busy"]
            )
        row(f"{n_words:,}", f"{seconds:.1f} s", f"{max(sizes) / 1e6:,.0f} MB")


if __name__ == "__main__":
    Bench.main(__doc__, work, waits, pools)
