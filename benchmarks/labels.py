"""What a large set of labels costs: Slovenian's fine tags against its universal ones.

    python benchmarks/labels.py DATA_DIR [--only SECTION ...]

Models train on UD's dev part, without raw text, and are scored on its test part. Times are CPU
time on one core.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import time
from functools import partial
from unittest import mock

import numpy as np
import ours
import peers
from bench import FINE_TAGS, UNIVERSAL_TAGS, Bench, heading, row, score, spread, target_of
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hucrf import _decode
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.predictor import USUAL_TEMPERATURES

SYSTEM = ours.System(preset="pos", method=None)


def trained(bench: Bench, name: str, seed: int = 0) -> tuple:
    examples = [Example(unannotated(doc), doc) for doc in bench.docs(name, "train")]
    start = time.process_time()
    tagger = ours.train(bench, SYSTEM, name, seed, examples)
    return tagger, time.process_time() - start


def run(bench: Bench, name: str, seed: int, exact: bool) -> dict[str, float]:
    with mock.patch.object(_decode, "BEAM", 0 if exact else _decode.BEAM):
        tagger, seconds = trained(bench, name, seed)
    docs = bench.docs(name, "test")
    accuracy = score(tagger.pipe(map(unannotated, docs)), docs, target_of(name))
    return {"tags": len(tagger.labels), "seconds": seconds, "test": accuracy}


def training(bench: Bench) -> None:
    systems = [(UNIVERSAL_TAGS, False), (FINE_TAGS, False), (FINE_TAGS, True)]
    by_seed = [
        [bench.cached(["labels", *x, seed], partial(run, bench, x[0], seed, x[1])) for x in systems]
        for seed in ours.SEEDS
    ]
    unit = statistics.mean(runs[0]["seconds"] for runs in by_seed)
    heading("Tags", "Training", "Ratio", "Test accuracy")
    for (_, exact), runs in zip(systems, zip(*by_seed, strict=True), strict=True):
        seconds = statistics.mean(each["seconds"] for each in runs)
        label = f"{runs[0]['tags']}{', without pruning' * exact}"
        row(label, f"{seconds:.1f} s", f"{seconds / unit:.1f}", spread(runs, "test"))


def tagging(bench: Bench) -> None:
    """One pass over the test part, by a model that has just been loaded."""
    tagger, docs = trained(bench, FINE_TAGS)[0], bench.docs(FINE_TAGS, "test")
    peer, saved = peers.spacy_peer(bench, FINE_TAGS, max_steps=20), tagger.to_bytes()

    def speed(vocab, pipe) -> float:
        blanks = [Doc(vocab).from_bytes(unannotated(doc).to_bytes()) for doc in docs]
        start = time.process_time()
        return sum(map(len, pipe(blanks))) / (time.process_time() - start)

    def own(confidence: bool) -> float:
        tagger.confidence = confidence
        return speed(tagger.vocab, tagger.from_bytes(saved).pipe)

    rounds = [(own(False), own(True), speed(peer.vocab, peer.pipe)) for _ in range(5)]
    speeds = np.median(rounds, axis=0)
    heading(f"{len(tagger.labels)} tags", "Tokens/s", "Times as long")
    for label, each in zip(("Ours", "With confidences", "spaCy's tagger"), speeds, strict=True):
        row(label, f"{each:,.0f}", f"{speeds[0] / each:.1f}")
    tagger.crf.temperatures = USUAL_TEMPERATURES
    prediction = tagger.predict(map(unannotated, docs[: len(docs) // 5])).prediction
    exact = np.take_along_axis(prediction.marginals(), prediction.path[:, None], 1)[:, 0]
    errors = np.abs(prediction.confidences()[0] - exact)
    print(f"Confidences are off by {errors.mean():.4f} on average, and {errors.max():.3f} at most.")


if __name__ == "__main__":
    Bench.main(__doc__, training, tagging)
