"""Multi-sense against single-sense clusters, where θ matters: few labels, no cluster features.

python benchmarks/senses.py DATA_DIR [--only SECTION ...]
"""

import statistics
from functools import cache, partial

import numpy as np
import ours
from bench import Bench, heading, row, score, spread, target_of
from ours import NO_CLUSTER_FEATURES, System
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_hucrf.base.errors import HucrfError
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.model.features.token_attributes import unannotated

CORPORA = [f"{name}:{size}" for name in ("conll2003", "conll2003-pos") for size in (200, 1000)]
ONE, MANY = (System(method=method, text="news") for method in ("cca", "cca-multisense"))
SEEDS = range(5)


@cache
def is_split(bench: Bench, word: str) -> bool:
    try:
        return len(_clusters(bench, MANY.method).senses(word)) > 1
    except HucrfError:  # too rare to be clustered
        return False


@cache
def _clusters(bench: Bench, method: str) -> Clusters:
    return Clusters(ours.clusters(bench, System(method=method, text="news")))


def with_senses(reference: Doc, clusters: Clusters) -> Doc:
    """Its tokens, each with the cluster of its sense as `_.sense`."""
    doc = unannotated(reference)
    labels = clusters.label([token.text for token in sentence] for sentence in given_sentences(doc))
    for token, label in zip(doc, labels.tolist(), strict=True):
        token._.sense = label
    return doc


def run(bench: Bench, name: str, method: str, feature: bool, seed: int) -> dict[str, float]:
    """The dev score, and the share of split words' tokens that get the right type or tag."""
    Token.set_extension("sense", default=None, force=True)
    templates = (*NO_CLUSTER_FEATURES, *["_.sense[-1,0,1]"] * feature)
    system = System(method=method, text="news", templates=templates)
    blank = partial(with_senses, clusters=_clusters(bench, method)) if feature else unannotated
    examples = [Example(blank(doc), doc) for doc in bench.docs(name, "train")]
    dev = bench.docs(name, "dev")
    tagged = list(ours.train(bench, system, name, seed, examples).pipe(map(blank, dev)))
    column = "ENT_TYPE" if target_of(name) == "ents" else "TAG"
    found, gold = (np.concatenate([d.to_array(column) for d in docs]) for docs in (tagged, dev))
    split = np.array([is_split(bench, token.text) for doc in dev for token in doc])
    return {
        "all": score(tagged, dev, target_of(name)),
        "split": 100 * (found == gold)[split].mean(),
        "share": 100 * split.mean(),
    }


def table(bench: Bench, title: str, feature: bool) -> None:
    heading(title, "C", "C+", "Gain", "Split words: C", "C+", "Gain")
    for name in CORPORA:
        systems = [
            [
                bench.cached(["senses", *key], partial(run, bench, *key))
                for key in ((name, system.method, feature, seed) for seed in SEEDS)
            ]
            for system in (ONE, MANY)
        ]
        cells = []
        for key in ("all", "split"):
            one, many = (statistics.mean(each[key] for each in runs) for runs in systems)
            cells += [*(spread(runs, key) for runs in systems), f"{many - one:+.2f}"]
        row(name, *cells)
    print(f"Split words are {systems[0][0]['share']:.0f}% of the dev tokens.")


def in_theta(bench: Bench) -> None:
    table(bench, "In θ alone, dev", feature=False)


def as_feature(bench: Bench) -> None:
    table(bench, "In θ and as a feature, dev", feature=True)


if __name__ == "__main__":
    Bench.main(__doc__, in_theta, as_feature)
