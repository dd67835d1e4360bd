"""The tagger over a transformer's frozen layers, and its students, beside a fine-tuned peer.

python benchmarks/teachers.py DATA_DIR [--only SECTION ...]
"""

import statistics
import time
from functools import partial

import runs
from accuracy import FEW, FEWEST, ROBERTA, cell, transformer
from bench import CROSSNER, GERMEVAL, Bench, heading, row, score

from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.tools import models

LARGE, XLMR = "hf:FacebookAI/roberta-large", "hf:FacebookAI/xlm-roberta-base"
ENCODERS = (
    LARGE,
    ROBERTA,
    "hf:google-bert/bert-base-cased",
    XLMR,
    "hf:answerdotai/ModernBERT-base",
    "hf:sentence-transformers/all-MiniLM-L12-v2",
)
_COLUMNS = "dev / test", "Encoder", "Fine-tuned", "The teacher", "Its student", "Without it"


def _row(bench: Bench, name: str, model: str, seeds: tuple = runs.SEEDS) -> None:
    """With raw text, the students share one teacher. Without, the seeds are the teacher's."""
    found = runs.scores(bench, name, seeds, teacher=model)
    has_student = "student" in found[0]["teaching"]["dev"]
    teachers = [run["teacher"] for run in (found[:1] if has_student else found)]
    peer = transformer(bench, name, model) if model != LARGE else []
    alone = runs.scores(bench, name, seeds) if has_student else found
    row(name, model, cell(peer), cell(teachers), cell(found * has_student), cell(alone))


def few(bench: Bench) -> None:
    heading(*_COLUMNS)
    for name in (*CROSSNER, "snips:140", FEWEST, FEW, f"{GERMEVAL}:200"):
        _row(bench, name, XLMR if name.startswith(GERMEVAL) else ROBERTA)


def large(bench: Bench) -> None:
    heading(*_COLUMNS)
    for name in CROSSNER:
        _row(bench, name, LARGE)
    _row(bench, "conll2003", LARGE, runs.SEEDS[:1])


def encoders(bench: Bench) -> None:
    """Dev F1 on CrossNER music, the speed on its dev text, and a second training's time."""

    def measure(model: str) -> dict[str, float]:
        recipe = Recipe.from_preset("ner", ENTS, "en").over_layers(model, bench.work / "layers")
        train, dev = (bench.docs("music", part) for part in ("train", "dev"))
        recipe.fit(train)
        start = time.perf_counter()
        others = [recipe.seeded(seed).fit(train) for seed in runs.SEEDS]
        seconds = (time.perf_counter() - start) / len(others)
        nlp = Recipe.from_preset("ner", ENTS, "en").over_layers(model).fit(train, 1)
        start = time.perf_counter()
        models.tagged(nlp, dev[:100])
        speed = sum(map(len, dev[:100])) / (time.perf_counter() - start)
        tagged = ([example.x for example in models.tagged(each, dev)] for each in others)
        f1 = statistics.mean(score(docs, dev, ENTS) for docs in tagged)
        return {"f1": f1, "speed": speed, "seconds": seconds}

    heading("Encoder", "Dev F1", "Words a second", "Seconds to train, with its layers kept")
    for model in ENCODERS:
        found = bench.cached(["encoder", model], partial(measure, model))
        row(model, f"{found['f1']:.1f}", f"{found['speed']:,.0f}", f"{found['seconds']:.1f}")


if __name__ == "__main__":
    Bench.main(__doc__, few, large, encoders)
