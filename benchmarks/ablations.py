"""What each part contributes, and how the tagger meets other forms of text.

python benchmarks/ablations.py DATA_DIR [--only SECTION ...]
"""

import os
from functools import partial

import numpy as np
import ours
from bench import Bench, change, english, heading, row, score, spread
from ours import NO_CLUSTER_FEATURES, System
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.targets import ENTS

CORPORA = ("conll2003", "conll2003:1000")
# Installed, or in the folder that the variable names.
LARGE = os.environ.get("EN_CORE_WEB_LG", "en_core_web_lg")
NOT_RECASED = System(trainer={"lowercase": 0, "uppercase": 0})
ABLATIONS = {
    "no document context": System(templates=("-mention",)),
    "no vectors": System(templates=("-vector",)),
    "no character trigrams": System(templates=("-chars",)),
    "no learned map over θ": System(trainer={"rate_mixing": 0.0}),
    "no θ": System(objective=None),
    "θ alone": System(templates=NO_CLUSTER_FEATURES),
    "no raw text": System(method=None),
    "with a pull toward θ": System(trainer={"decay": 0.002}),
}


def vectors(bench: Bench) -> None:
    system = System(vectors=LARGE)
    runs, default = (ours.scores(bench, own, "conll2003") for own in (system, System()))
    heading("With outside vectors", "change, dev / test")
    row("conll2003, en_core_web_lg", change(runs, default))


def ablation(bench: Bench) -> None:
    heading("Change from the default, dev / test", *CORPORA)
    default = {name: ours.scores(bench, System(), name) for name in CORPORA}
    for label, system in ABLATIONS.items():
        row(label, *(change(ours.scores(bench, system, name), default[name]) for name in CORPORA))


def calibration_error(tagger, docs: list[Doc]) -> float:
    """The expected calibration error of entity confidence, over ten bins of equal width."""
    tagger.confidence = True
    pairs = []
    for doc, reference in zip(tagger.pipe(map(unannotated, docs)), docs, strict=True):
        gold = {(ent.start, ent.end, ent.label) for ent in reference.ents}
        pairs += [
            (e._.hucrf_tagger_confidence, (e.start, e.end, e.label) in gold) for e in doc.ents
        ]
    tagger.confidence = False
    confidence, right = np.array(pairs).T
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(pairs))


def conditions(bench: Bench, system: System, seed: int) -> dict[str, float]:
    """Test scores on the forms that text comes in."""
    tagger, docs = ours.train(bench, system, "conll2003", seed), bench.docs("conll2003", "test")
    lone = [sentence.as_doc() for doc in docs for sentence in given_sentences(doc)]

    def recased(recase) -> float:
        changed = [
            Doc(d.vocab, [recase(t.text) for t in d], sent_starts=[t.is_sent_start for t in d])
            for d in docs
        ]
        columns = ["ENT_IOB", "ENT_TYPE"]
        tagged = zip(docs, tagger.pipe(changed), strict=True)
        restored = [unannotated(d).from_array(columns, c.to_array(columns)) for d, c in tagged]
        return score(restored, docs, ENTS)

    result = {
        "gold tokens": score(tagger.pipe(map(unannotated, docs)), docs, ENTS),
        "nlp(text)": score(tagger.pipe(english().make_doc(d.text) for d in docs), docs, ENTS),
        "lone sentences": score(tagger.pipe(map(unannotated, lone)), lone, ENTS),
        "lower case": recased(str.lower),
        "capitals": recased(str.upper),
    }
    tagger.calibrate(Example(unannotated(d), d) for d in bench.docs("conll2003", "dev"))
    return result | {"calibration error, %": 100 * calibration_error(tagger, docs)}


def robustness(bench: Bench) -> None:
    default, plain = (
        [
            bench.cached(
                ["conditions", system.key(), seed],
                partial(conditions, bench, system, seed),
            )
            for seed in ours.SEEDS
        ]
        for system in (System(), NOT_RECASED)
    )
    heading("Change in CoNLL-2003's test F1", "default", "without recasing")
    *forms, error = default[0]
    for key in forms:
        gold = [{key: run["gold tokens"]} for run in default]
        row(key, change(default, gold, [key]), change(plain, gold, [key]))
    row(error, spread(default, error), spread(plain, error))


def new_label(bench: Bench) -> None:
    """Train on half the documents without MISC, then on the other half with MISC alone."""

    def keep(docs: list[Doc], misc: bool) -> list[Doc]:
        copies = [doc.copy() for doc in docs]
        for doc in copies:
            doc.set_ents([ent for ent in doc.ents if (ent.label_ == "MISC") == misc])
        return copies

    def run(seed: int) -> dict[str, float]:
        train, test = bench.docs("conll2003", "train"), bench.docs("conll2003", "test")

        def f1(misc: bool) -> float:
            predicted = keep(list(tagger.pipe(map(unannotated, test))), misc)
            return score(predicted, keep(test, misc), ENTS)

        old, new = (
            [Example(unannotated(d), d) for d in keep(train[i::2], bool(i))] for i in (0, 1)
        )
        tagger = ours.train(bench, System(), "conll2003", seed, old)
        before = f1(misc=False)
        ours.fit(tagger.update, new)
        return {"before": before, "after": f1(misc=False), "MISC": f1(misc=True)}

    runs = [bench.cached(["new label", seed], partial(run, seed)) for seed in ours.SEEDS]
    heading("Old labels before", "Old labels after", "MISC")
    row(*(spread(runs, key) for key in runs[0]))


if __name__ == "__main__":
    Bench.main(__doc__, ablation, robustness, new_label, vectors)
