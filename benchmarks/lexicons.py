"""SNIPS with a lexicon for each slot, before and after the held-out part's values are added.

python benchmarks/lexicons.py DATA_DIR
"""

from collections import defaultdict
from functools import partial

import ours
from bench import Bench, heading, row, score, spread
from ours import System
from spacy.tokens import Doc

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.targets import ENTS

EPOCHS = 5


def values_in(docs: list[Doc]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for ent in (ent for doc in docs for ent in doc.ents):
        values[ent.label_].add(ent.text.lower())
    return values


def run(bench: Bench, trainer: dict | None, seed: int) -> dict[str, float]:
    """trainer: None for a model without lexicons"""
    known = values_in(bench.docs("snips", "train"))
    files = {} if trainer is None else {slot: bench.work / "lexicons" / slot for slot in known}
    for slot, path in files.items():
        with atomic(path) as draft:
            draft.write_text("\n".join(sorted(known[slot])), "utf-8")
    templates = tuple(f"lexicon:{slot}[0]" for slot in files)
    system = System(method=None, templates=templates, trainer=trainer or {}, epochs=EPOCHS)
    tagger, found = ours.train(bench, system, "snips", seed, lexicons=files), {}
    tagger.compact()
    for part in ("dev", "test"):
        docs = bench.docs("snips", part)
        for when, added in (("before", values_in([])), ("after", values_in(docs))):
            for slot in files:
                tagger.set_lexicon(slot, known[slot] | added[slot])
            tagged = list(tagger.pipe(map(unannotated, docs)))
            recalled = [
                (ent.start, ent.end, ent.label) in {(e.start, e.end, e.label) for e in own.ents}
                for doc, own in zip(docs, tagged, strict=True)
                for ent in doc.ents
                if ent.text.lower() not in known[ent.label_]
            ]
            found[f"{part} recall {when}"] = 100 * sum(recalled) / len(recalled)
            found[f"{part} F1 {when}"] = score(tagged, docs, ENTS)
    return found


def recall(bench: Bench) -> None:
    columns = [f"{what} {when}" for what in ("recall", "F1") for when in ("before", "after")]
    heading("Recall is of values unseen in training, dev / test", *columns)
    for title, trainer in {"No lexicons": None, "With lexicons": {}}.items():
        runs = [bench.cached(["lexicons", trainer, 0], partial(run, bench, trainer, 0))]
        row(
            title, *(" / ".join(spread(runs, f"{p} {c}") for p in ("dev", "test")) for c in columns)
        )


if __name__ == "__main__":
    Bench.main(__doc__, recall)
