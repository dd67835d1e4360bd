"""How well do token clusters predict gold tags? Compares clustering settings on CoNLL-2003 dev.

    python benchmarks/cluster_quality.py SHARDS DATA_DIR [--shards 4] [--seeds 3] [--only TEXT]

Each setting is fitted on the first shards of raw text. The fitted model then labels the training
and dev tokens, p(tag | cluster) is counted on the training tokens, and the table gives its
cross-entropy on dev, in bits a token. The shards must not hold the dev text. A row has the default
settings, with every word free to split, except for what its name says.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from spacy_hucrf.clusters.build import FITTERS, open_text, project_words
from spacy_hucrf.clusters.lexicon import rows_of
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.named import load_named
from spacy_hucrf.corpus.shards import Shards, write_shards
from spacy_hucrf.executor import Executor

BOTH: list[dict[str, Any]] = [
    {},
    {"rank": 25},
    {"rank": 100},
    {"window": 1},
    {"n_clusters": 17},
    {"n_clusters": 256},
]
SENSES_ONLY: list[dict[str, Any]] = [
    {"split": "content"},
    {"split": "capitalised"},
    {"decay": 0},
    {"sense_test": "bic"},
    {"sense_test": "gap"},
    {"sense_test": "threshold"},
]
RUNS = [
    *(("cca", changes) for changes in BOTH),
    *(("cca-multisense", changes) for changes in BOTH + SENSES_ONLY),
    *((method, {}) for method in ("brown", "mssg", "np-mssg")),
]
HEADER = "Setting | NER | ambiguous | with word | unseen | POS | ambiguous | with word | Split"


@dataclass
class Gold:
    """Training tokens and then dev tokens, with "" after each sentence."""

    words: list[str]
    word_ids: np.ndarray
    tags: np.ndarray
    train: np.ndarray
    dev: np.ndarray
    ambiguous: np.ndarray  # dev tokens of words whose top tag has under 90% in training
    unseen: np.ndarray  # capitalised dev tokens of words that training lacks

    @classmethod
    def load(cls, corpus: str, attribute: str, data_dir: Path) -> "Gold":
        parts = load_named(corpus, data_dir, data_dir)
        words, tags, in_dev = [], [], []
        for part in ("train", "dev"):
            for sentence in (s for doc in parts[part].docs for s in doc.sents):
                words += [*(token.text for token in sentence), ""]
                tags += [*(getattr(token, attribute) for token in sentence), ""]
                in_dev += [part == "dev"] * (len(sentence) + 1)
        word_ids, tag_ids = (np.unique(x, return_inverse=True)[1] for x in (words, tags))
        train, dev = (word_ids > 0) & ~np.array(in_dev), (word_ids > 0) & in_dev
        counts = tally(word_ids, tag_ids, train)
        ambiguous = dev & (counts.max(axis=1) < 0.9 * counts.sum(axis=1))
        unseen = dev & (counts.sum(axis=1) == 0) & [word[:1].isupper() for word in words]
        return cls(words, word_ids, tag_ids, train, dev, ambiguous, unseen)

    def predict(self, keys: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
        """[tokens, tags]: p(tag | key), with two tokens' worth of `prior` (by default, even)."""
        counts = tally(keys, self.tags, self.train)
        counts += 2 * prior if prior is not None else 2 / counts.shape[1]
        return counts / counts.sum(axis=1, keepdims=True)

    def bits(self, probabilities: np.ndarray, tokens: np.ndarray) -> float:
        return -np.log2(probabilities[tokens, self.tags[tokens]]).mean()

    def judge(self, labels: np.ndarray) -> list[float]:
        alone = self.predict(labels)
        pairs = self.word_ids * (labels.max() + 2) + labels
        with_word = self.predict(pairs, self.predict(self.word_ids))
        return [
            self.bits(alone, self.dev),
            self.bits(alone, self.ambiguous),
            self.bits(with_word, self.ambiguous),
            self.bits(alone, self.unseen),
        ]


def tally(keys: np.ndarray, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """[tokens, values]: the values of the `counted` tokens that share each token's key."""
    _, keys = np.unique(keys, return_inverse=True)
    counts = np.zeros((keys.max() + 1, values.max() + 1), np.float32)
    np.add.at(counts, (keys[counted], values[counted]), 1)
    return counts[keys]


def compare(args: argparse.Namespace, scratch: Path) -> None:
    ner = Gold.load("conll2003", "ent_type_", args.data_dir)
    pos = Gold.load("conll2003-pos", "tag_", args.data_dir)
    whole = Shards(args.path)
    ids = [whole.ids(i) for i in range(min(args.shards, len(whole)))]
    counts = np.bincount(np.concatenate(ids), minlength=len(whole.words))
    write_shards(scratch, whole.lang, whole.words, counts, ids)
    text = open_text(scratch, ClusterSettings(), Executor(), scratch)
    rows = rows_of(text.lexicon.words, ner.words)
    project = cache(lambda window: project_words(text, ClusterSettings(window=window)))
    print(f"{text.shards.n_tokens:,} tokens, mean of {args.seeds} seeds\n\n| {HEADER} |")
    print("|---" * (HEADER.count("|") + 1) + "|")
    for method, changes in RUNS:
        name = ", ".join([method, *(f"{key} {value}" for key, value in changes.items())])
        if args.only not in name:
            continue
        results = []
        for seed in range(args.seeds if method.startswith("cca") else 1):
            settings = replace(ClusterSettings(split="all", seed=seed), **changes)
            clustering = FITTERS[method](text, project(settings.window), settings)
            labels = clustering.cluster_of[clustering.senses.assign(rows)]
            n_split = np.count_nonzero(clustering.senses.n_senses > 1)
            results.append([*ner.judge(labels), *pos.judge(labels)[:3], n_split])
        *bits, n_split = np.mean(results, axis=0)
        cells = " | ".join(f"{value:.2f}" for value in bits)
        print(f"| {name} | {cells} | {n_split:,.0f} |", flush=True)
        if not changes and len(results) > 1:
            cells = " | ".join(f"{value:.2f}" for value in np.std(results, axis=0, ddof=1)[:-1])
            print(f"| (standard deviation over seeds) | {cells} | |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path, help="the folder from `hucrf tokenize`")
    parser.add_argument("data_dir", type=Path, help="the folder that holds conll2003/")
    parser.add_argument("--shards", type=int, default=4, help="how many shards to fit on")
    parser.add_argument("--seeds", type=int, default=3, help="for the CCA methods; others get one")
    parser.add_argument("--only", default="", help="run the settings whose name holds this")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        compare(parser.parse_args(), Path(folder))
