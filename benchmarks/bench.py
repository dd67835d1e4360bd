"""What the benchmarks share: corpora, scoring, tables, and a cache that lets them resume."""

import argparse
import hashlib
import json
import random
import statistics
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.corpus.labelled import read_labelled, split_docs, write_docs
from spacy_hucrf.corpus.labelled.options import parse_options
from spacy_hucrf.corpus.named import CORPORA, load_named
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.targets import ENTS, SPANS, TARGETS, Target

CROSSNER = ("politics", "music")
GERMEVAL, BC5CDR = "germeval14", "bc5cdr"  # GermEval's outer layer; BC5CDR has no training part
NESTED, HWU = (
    "germeval14-nested",
    "hwu64",
)  # both of its layers; its first fold, less a tenth for dev
_FILES = {name: f"crossner/{name}/{{}}.txt" for name in CROSSNER}
_FILES |= {name: f"{name}/{{}}.tsv" for name in (GERMEVAL, BC5CDR)}
_FILES[NESTED] = _FILES[GERMEVAL]
SLOVENIAN = "sl-morph"  # UD's dev part, split into train and dev, and its test part
FINE_TAGS, UNIVERSAL_TAGS = "sl-tag", "sl-pos"  # all that dev part is both train and dev
IN_SLOVENIAN = (SLOVENIAN, FINE_TAGS, UNIVERSAL_TAGS)


class Bench:
    """A data folder, laid out as docs/corpora.md says, and a folder for everything made from it.

    A corpus named `NAME:N` has N of NAME's training sentences, drawn at random, a Doc each.
    """

    def __init__(self, description: str | None, sections: Sequence[str] = ()) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the corpora, with raw/news and raw/open")
        parser.add_argument("--work", type=Path, default=Path("work/benchmarks"), help="the cache")
        parser.add_argument("--only", nargs="+", choices=sections, default=sections)
        parser.add_argument("--workers", type=int, default=0, help="for clusters and pre-training")
        arguments = parser.parse_args()
        self.data, self.work = arguments.data.absolute(), arguments.work.absolute()
        self.sections, self.workers = arguments.only, arguments.workers
        self.work.mkdir(parents=True, exist_ok=True)

    @classmethod
    def main(cls, description: str | None, *sections: Callable[["Bench"], None]) -> None:
        """Run the sections that the command line asks for."""
        bench = cls(description, [section.__name__ for section in sections])
        for section in sections:
            if section.__name__ in bench.sections:
                section(bench)

    def path(self, kind: str, *key: object) -> Path:
        digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()
        return self.work / kind / digest[:16]

    def cached(self, key: list, compute: Callable[[], Any]) -> Any:
        path = self.path("results", *key)
        if not path.exists():
            result = compute()
            with atomic(path) as draft:
                draft.write_text(json.dumps({"key": key, "result": result}, default=str))
        return json.loads(path.read_text())["result"]

    def corpus(self, name: str, part: str) -> Path:
        whole, _, size = name.partition(":")
        path = self.work / "corpora" / (name if part == "train" else whole) / f"{part}.spacy"
        if not path.exists() and size and part == "train":
            write_docs(_sample(self.docs(whole, "train"), int(size)), path)
        elif not path.exists() and whole in _FILES:
            source = self.data / _FILES[whole].format(part)
            options = parse_options("tag-column=2" * (whole == GERMEVAL), "")
            write_docs(read_labelled(source, target_of(name), lang_of(name), options).docs, path)
        elif not path.exists() and whole == HWU:
            file = self.data / HWU / f"fold1_{'test' if part == 'test' else 'train'}.rasa.json"
            docs = read_labelled(file, ENTS).docs
            write_docs(docs if part == "test" else split_docs(docs, 0, ["dev"])[part], path)
        elif not path.exists() and whole in IN_SLOVENIAN:
            dev, test = (
                read_labelled(
                    self.data / f"ud_sl/sl_ssj-ud-{each}.conllu", target_of(whole), "sl"
                ).docs
                for each in ("dev", "test")
            )
            parts = split_docs(dev, 0, ["dev"]) if whole == SLOVENIAN else {part: dev}
            write_docs((parts | {"test": test})[part], path)
        elif not path.exists():
            for each, labelled in load_named(whole, self.data, self.work / "downloads").items():
                write_docs(labelled.docs, path.with_stem(each))
        return path

    def docs(self, name: str, part: str) -> list[Doc]:
        return _read(self.corpus(name, part))


@cache
def english() -> spacy.Language:
    return spacy.blank("en")


@cache
def _read(path: Path) -> list[Doc]:
    return list(DocBin().from_disk(path).get_docs(english().vocab))


def _sample(docs: list[Doc], n_sentences: int) -> list[Doc]:
    every = [sentence for doc in docs for sentence in given_sentences(doc)]
    return [sentence.as_doc() for sentence in random.Random(0).sample(every, n_sentences)]


def target_of(name: str) -> Target:
    if name in IN_SLOVENIAN:
        return TARGETS[name.removeprefix("sl-")]
    whole = name.partition(":")[0]
    return CORPORA[whole].target if whole in CORPORA else SPANS if whole == NESTED else ENTS


def lang_of(name: str) -> str:
    return "sl" if name in IN_SLOVENIAN else "de" if name.startswith(GERMEVAL) else "en"


def score(predicted: Iterable[Doc], references: Iterable[Doc], target: Target) -> float:
    """Entity F1 or accuracy, in percent, by spaCy's scorer."""
    examples = [Example(*pair) for pair in zip(predicted, references, strict=True)]
    return 100 * (target.scores(examples)[target.score] or 0)


def evaluate(
    bench: Bench, name: str, tag: Callable[[list[Doc]], Iterable[Doc]]
) -> dict[str, float]:
    """Dev and test scores on whole documents with gold tokens and sentences."""
    parts = {part: bench.docs(name, part) for part in ("dev", "test")}
    return {
        part: score(tag([unannotated(doc) for doc in docs]), docs, target_of(name))
        for part, docs in parts.items()
    }


def spread(runs: Sequence[dict[str, float]], key: str) -> str:
    """The mean and, for several runs, the standard deviation."""
    values = [run[key] for run in runs]
    deviation = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{deviation}"


def dev_test(runs: Sequence[dict[str, float]]) -> str:
    return f"{spread(runs, 'dev')} / {spread(runs, 'test')}"


def change(runs: Sequence[dict], before: Sequence[dict], keys: Sequence = ("dev", "test")) -> str:
    """Of the means."""
    means = ([statistics.mean(run[key] for run in own) for own in (runs, before)] for key in keys)
    return " / ".join(f"{new - old:+.2f}" for new, old in means)


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
