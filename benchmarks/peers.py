"""The pinned peers: python-crfsuite, and spaCy's efficiency config without vectors."""

import itertools
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pycrfsuite
import spacy
from bench import Bench, english, evaluate, lang_of, target_of
from spacy.cli.init_config import init_config
from spacy.pipeline.textcat import DEFAULT_SINGLE_TEXTCAT_MODEL
from spacy.tokens import Doc, Span
from spacy.training import biluo_to_iob, iob_to_biluo

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.model.features._spelling import shape, without_digits
from spacy_hucrf.model.features.featurizer import DENSE, Featurizer, Tokens
from spacy_hucrf.model.features.token_attributes import spell_from
from spacy_hucrf.model.features.words import WordTable
from spacy_hucrf.model.intents import intent_counts

Features = Callable[[list[str]], list[list[str]]]
_PIPES = {"ents": "ner", "spans": "spancat", "morph": "morphologizer"}


def base_features(texts: list[str]) -> list[list[str]]:
    """The set base.v1 and a bias, written as a user of CRFsuite would."""
    words = list(map(without_digits, texts))
    lowers = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(shape, words), "</s>", "</s>"]
    rows = []
    for i, word in enumerate(words):
        l0, l1, l2, l3, l4 = lowers[i : i + 5]
        s0, s1, s2, s3, s4 = shapes[i : i + 5]
        rows.append([
            "bias", f"w={word}",
            f"l-2={l0}", f"l-1={l1}", f"l={l2}", f"l+1={l3}", f"l+2={l4}",
            f"s-2={s0}", f"s-1={s1}", f"s={s2}", f"s+1={s3}", f"s+2={s4}",
            f"p1={word[:1]}", f"p2={word[:2]}", f"p3={word[:3]}", f"p4={word[:4]}",
            f"x1={l2[-1:]}", f"x2={l2[-2:]}", f"x3={l2[-3:]}", f"x4={l2[-4:]}",
            f"x3-1={l1[-3:]}", f"x3+1={l3[-3:]}",
            f"ll-={l1}|{l2}", f"ll+={l2}|{l3}", f"sss={s1}|{s2}|{s3}",
        ])  # fmt: skip
    return rows


def with_clusters(clusters: Path) -> Features:
    """The base features, with the cluster and casing features of our default templates."""
    table = WordTable.from_clusters(clusters)
    names = ("cluster64", "cluster256", "cluster1000")

    @lru_cache(maxsize=None)  # noqa: UP033
    def describe(text: str) -> list[int]:
        at = table.listing.row(text)
        return [int(table.arrays[name][at]) + 3 if at >= 0 else 2 for name in (*names, "casing")]

    def features(texts: list[str]) -> list[list[str]]:
        values = [[0] * 4] * 2 + [describe(text) for text in texts] + [[0] * 4] * 2
        rows = base_features(texts)
        for i, row in enumerate(rows):
            row += [f"c{k}{j}={values[i + j][k]}" for k in range(3) for j in range(5)]
            row.append(f"casing={values[i + 2][3]}")
        return rows

    return features


def features_of(featurizer: Featurizer) -> Callable[[Doc], list]:
    """All that our tagger reads, for each sentence: weighted keys, and vectors as real values."""
    dense = [
        [
            (str(t), featurizer.vector_columns[t[0].attribute])
            for t in own
            if t[0].attribute in DENSE
        ]
        for own in featurizer.by_view
    ]
    names = {name: [f"{name}{i}" for i in span] for own in dense for name, span in own}

    def features(doc: Doc) -> list:
        tokens = doc.to_array(["ORTH", "SENT_START"])
        batch = featurizer.batch(Tokens(tokens, [len(doc)], partial(spell_from, [doc])), 0)
        words, origins = np.arange(batch.n_tokens, dtype="i"), batch.origins
        keys, weights, ends = featurizer.extractor.expand(batch, words)
        vectors, rows = np.asarray(batch.words.vectors), [{"space": 1.0}] * len(doc)
        for t, own in enumerate(map(slice, [0, *ends], ends)):
            row = Counter({"bias": 1.0})
            for key, weight in zip(keys[own].tolist(), weights[own].tolist(), strict=True):
                row[str(key)] += weight
            sums: dict[str, np.ndarray] = {}
            for word, view, weight in featurizer.extractor.links_of(batch, t) if names else ():
                for name, span in dense[view]:
                    sums[name] = sums.get(name, 0) + weight * vectors[word, span.start : span.stop]
            values = (zip(names[name], x.tolist(), strict=True) for name, x in sums.items())
            rows[origins[t]] = dict(itertools.chain(row.items(), *values))
        return [rows[sentence.start : sentence.end] for sentence in given_sentences(doc)]

    return features


def gold_labels(sentence: Span, target: str, biluo: bool) -> list[str]:
    if target != "ents":
        return [getattr(token, f"{target}_") for token in sentence]
    tags = [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else "O" for t in sentence]
    return iob_to_biluo(tags) if biluo else tags


def train_crfsuite(
    docs: list[Doc],
    target: str,
    features: Callable[[Doc], list],
    path: Path,
    biluo: bool = True,
    c1: float = 0,
) -> float:
    """100 iterations of L-BFGS with c2 = 0.1. Returns the seconds taken, features included."""
    start = time.perf_counter()
    trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
    trainer.set_params({"c1": c1, "c2": 0.1, "max_iterations": 100})
    for doc in docs:
        for sentence, rows in zip(given_sentences(doc), features(doc), strict=True):
            trainer.append(rows, gold_labels(sentence, target, biluo))
    with atomic(path) as draft:
        trainer.train(str(draft))
    return time.perf_counter() - start


def by_sentence(features: Features) -> Callable[[Doc], list]:
    return lambda doc: [features([token.text for token in s]) for s in given_sentences(doc)]


def open_crfsuite(path: Path) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def legal_iob(labels: list[str]) -> list[str]:
    """CRFsuite may put I where no such entity is open. As in conlleval, that begins one."""
    return [
        f"B{label[1:]}" if label[0] == "I" and label[1:] != before[1:] else label
        for before, label in zip(["O", *labels], labels, strict=False)
    ]


def crfsuite_scores(
    bench: Bench, name: str, features: Callable[[Doc], list], biluo: bool = True
) -> dict[str, float]:
    target, path = target_of(name), bench.path("crfsuite", name, time.time())
    seconds = train_crfsuite(bench.docs(name, "train"), target, features, path, biluo)
    tagger = open_crfsuite(path)
    path.unlink()

    def tag(docs: list[Doc]) -> Iterator[Doc]:
        for doc in docs:
            labels = [label for rows in features(doc) for label in tagger.tag(rows)]
            labels = legal_iob(biluo_to_iob(labels)) if target == "ents" else labels
            field = {"tag": "tags"}.get(target, target)
            yield Doc(doc.vocab, [token.text for token in doc], **{field: labels})

    return evaluate(bench, name, tag) | {"seconds": seconds}


def spacy_peer(bench: Bench, name: str, max_steps: int = 0, pipe: str = "") -> spacy.Language:
    """Trained on the same documents as ours, by default to its own stopping rule.

    POS goes to a `tagger`.
    """
    folder = bench.path("spacy", name, max_steps, pipe)
    if not folder.exists():
        target = target_of(name)
        pipe = pipe or _PIPES.get(target, "tagger")
        config = init_config(lang=lang_of(name), pipeline=[pipe], optimize="efficiency")
        if pipe == "textcat":  # its default: a bag of words and a CNN together
            config["components"][pipe]["model"] = DEFAULT_SINGLE_TEXTCAT_MODEL
            config["training"]["score_weights"] |= {"cats_score": 0.0, "cats_micro_f": 1.0}
        if pipe == "spancat":  # by default it sees no span of over three tokens
            lengths = [len(x) for doc in bench.docs(name, "train") for x in doc.spans["sc"]]
            sizes = range(1, int(np.quantile(lengths, 0.99)) + 1)
            config["components"][pipe]["suggester"]["sizes"] = list(sizes)
        if target == "morph":  # the data has no POS
            config["training"]["score_weights"] |= {"morph_acc": 1.0, "pos_acc": None}
        if max_steps:
            config["training"] |= {"max_steps": max_steps + 1, "eval_frequency": max_steps}
        with atomic(folder) as draft:
            draft.mkdir()
            for part in ("train", "dev"):
                path = bench.corpus(name, part)
                if target == "pos" or pipe == "textcat":
                    intents = dict.fromkeys(intent_counts(bench.docs(name, "train")), 0.0)
                    docs = [pos_as_tag(doc.copy()) for doc in bench.docs(name, part)]
                    for doc in docs:  # to textcat, a class that is not listed is unknown
                        doc.cats = {x: doc.cats.get(x, 0.0) for x in intents}
                    spacy.tokens.DocBin(docs=docs).to_disk(path := draft / f"{part}.spacy")
                config["corpora"][part] = {"@readers": "spacy_hucrf.Corpus.v1", "path": str(path)}
            config.to_disk(draft / "config.cfg")
            command = [sys.executable, "-m", "spacy", "train", draft / "config.cfg", "-o", draft]
            with (draft / "log.txt").open("w") as log:
                subprocess.run(command, check=True, stdout=log)
    return spacy.load(folder / "model-best")


def pos_as_tag(doc: Doc) -> Doc:
    return doc.from_array(["TAG"], doc.to_array("POS"))


def spacy_scores(bench: Bench, name: str) -> dict[str, float]:
    nlp = spacy_peer(bench, name)

    def tag(docs: list[Doc]) -> Iterator[Doc]:
        for doc in nlp.pipe(Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs):
            doc = Doc(english().vocab).from_bytes(doc.to_bytes())  # the scorer reads one vocab
            yield doc.from_array(["POS"], doc.to_array("TAG")) if target_of(name) == "pos" else doc

    return evaluate(bench, name, tag)
