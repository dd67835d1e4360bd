"""spacy_hucrf.Estimator beside sklearn-crfsuite, on the same feature dicts.

python benchmarks/estimator.py DATA_DIR [--only SECTION ...]
"""

import statistics
import time
from functools import partial

import peers
import sklearn_crfsuite
from bench import Bench, dev_test, heading, row, score
from spacy.tokens import Doc

from spacy_hucrf import Estimator
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.model.targets import ENTS

PARTS = ("train", "dev", "test")
SYSTEMS = {
    "Estimator": Estimator,
    "sklearn-crfsuite": partial(
        sklearn_crfsuite.CRF, max_iterations=100, all_possible_transitions=True
    ),
}
PENALTIES = [{"c1": 0.1, "c2": 0.1}, {"c1": 0, "c2": 0.1}, {"c1": 0.02, "c2": 0.02}]  # dev chooses
SEEDS = [{"random_state": seed} for seed in range(3)]


def features(words: list[str]) -> list[dict]:
    """Of the kind that people write for CRFsuite."""
    tokens = []
    for i, word in enumerate(words):
        token = {"bias": 1.0, "prefix": word[:3], "last3": word[-3:], "last2": word[-2:]}
        for offset in range(-2, 3):
            if 0 <= i + offset < len(words):
                other = words[i + offset]
                token[f"{offset}:lower"] = other.lower()
                token[f"{offset}:title"] = other.istitle()
                token[f"{offset}:upper"] = other.isupper()
                token[f"{offset}:digit"] = other.isdigit()
            else:
                token[f"{offset}:edge"] = True
        tokens.append(token)
    return tokens


def run(bench: Bench, name: str, system: str, **settings) -> dict[str, float]:
    spans = {
        part: [s for doc in bench.docs(name, part) for s in given_sentences(doc)] for part in PARTS
    }
    X = {part: [features([token.text for token in s]) for s in spans[part]] for part in PARTS}
    y = [peers.gold_labels(span, ENTS, biluo=False) for span in spans["train"]]
    start = time.process_time()
    model = SYSTEMS[system](**settings).fit(X["train"], y)
    found = {"fit": time.process_time() - start, "predict": 0.0}
    for part in PARTS[1:]:
        start = time.process_time()
        predicted = model.predict(X[part])
        found["predict"] += time.process_time() - start
        gold = [span.as_doc() for span in spans[part]]
        docs = (
            Doc(doc.vocab, [token.text for token in doc], ents=peers.legal_iob(list(tags)))
            for doc, tags in zip(gold, predicted, strict=True)
        )
        found[part] = score(docs, gold, ENTS)
    return found


def compare(bench: Bench, name: str) -> None:
    heading(name, "F1, dev / test", "Fit, s", "Predict dev and test, s")
    for system, settings in zip(SYSTEMS, (SEEDS, PENALTIES), strict=True):
        runs = [
            bench.cached(["estimator", name, system, x], partial(run, bench, name, system, **x))
            for x in settings
        ]
        runs = runs if settings is SEEDS else [max(runs, key=lambda found: found["dev"])]
        seconds = (statistics.mean(each[key] for each in runs) for key in ("fit", "predict"))
        row(system, dev_test(runs), *(f"{x:.2f}" for x in seconds))


def conll(bench: Bench) -> None:
    compare(bench, "conll2003")


def snips(bench: Bench) -> None:
    compare(bench, "snips")


if __name__ == "__main__":
    Bench.main(__doc__, conll, snips)
