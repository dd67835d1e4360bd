"""Rewrites files with a sound checksum and wrong contents, and uses them as a user would.

`python fuzzing.py FOLDER` prints a line for each file before trying it, so that a crash has a name,
and ends with the counts of the outcomes.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.learning.pretrain.run import CHECKPOINT
from spacy_hucrf.learning.pretrain.settings import PretrainSettings
from spacy_hucrf.learning.pretrain.text import lessons
from spacy_hucrf.model.features import featurizer as featurizers
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.features.words import WordTable
from spacy_hucrf.study.language_models.folder import occurrence_vectors

GOLDEN = Path(__file__).parents[1] / "model" / "golden"
ODD_VALUES = [None, -1, 0, 10**30, 1.5, float("nan"), True, "", "x", [], [1], ["x"], {}, {"x": 1}]
WORDS = [["cookb", "boilc", "stock", "Zoë"]]


def wrong_arrays(name, array, rng):
    """(what was done, the array or None, whether it must be refused)"""
    yield "dropped", None, not name.endswith("squares")
    yield "retyped", array.astype(np.float16 if array.dtype.kind == "f" else bool), True
    yield "given an axis", array[None], True
    for axis, size in enumerate(array.shape):
        # A lexicon has any number of keys, and θ's vectors any width.
        fixed = not name.startswith("lexicon") and not ("vector" in name and axis == 1)
        yield f"doubled on {axis}", np.concatenate([array, array], axis), fixed and size > 0
        yield f"halved on {axis}", array.take(range(size // 2), axis), fixed and size > 0
        yield f"emptied on {axis}", array.take([], axis), size > 0
    if array.size:
        floats = array.dtype.kind == "f"
        limits = (np.nan, -np.inf, 3e38) if floats else (np.iinfo(array.dtype).max, -7)
        for value in limits:
            changed = array.copy()
            changed.flat[rng.integers(array.size)] = np.array(value).astype(array.dtype)
            yield f"given {value}", changed, not np.isfinite(value)


def wrong_metas(meta, rng):
    for key, value in meta.items():
        yield f"{key} dropped", {k: v for k, v in meta.items() if k != key}
        others = [ODD_VALUES[i] for i in rng.permutation(len(ODD_VALUES))[:2]]
        if isinstance(value, list):
            others += [value[:-1], value + value[:1], [*value, "lower[9]"]]
        for other in others:
            yield f"{key} = {other!a}", meta | {key: other}
        if isinstance(value, dict):
            yield from ((f"{key}.{how}", meta | {key: x}) for how, x in wrong_metas(value, rng))


def wrong_files(meta, arrays, rng):
    for name, array in arrays.items():
        for how, changed, refused in wrong_arrays(name, array, rng):
            others = {k: v for k, v in (arrays | {name: changed}).items() if v is not None}
            yield f"{name} {how}", meta, others, refused
    yield "an array added", meta, arrays | {"stranger": np.zeros(1)}, True
    for how, changed in wrong_metas(meta, rng):
        yield how, changed, arrays, False


def uses(folder):
    """For each file: its kind, and a function that uses it."""
    nlp = toy.blank(confidence=True)
    examples = toy.examples_of(nlp)[:2]
    old, parts = folder / "v1", folder / "v1" / "folders"
    theta = storage.read(old / "theta.hucrf", "theta")[0]
    fresh = toy.blank(
        {"theta": str(old / "theta.hucrf")},
        templates=[*theta["templates"], "cluster64[0]", "vector[0]"],
        patterns=theta["patterns"],
        hidden=theta["hidden"],
    )

    def tag(path):
        tagger = toy.pipe(nlp).from_bytes(path.read_bytes())
        tagger.update(examples)
        assert np.isfinite([token._.hucrf_tagger_confidence for token in nlp(toy.TEXT)]).all()

    def start(path):
        toy.pipe(fresh).initialize(lambda: examples, theta=path)
        toy.pipe(fresh).update(examples)
        fresh(toy.TEXT)

    def learn(_):
        shards, labels = Shards(parts / "shards"), PseudoLabels(parts / "clusters")
        labels.check(shards)
        featurizer, rng = Featurizer(parse_templates(["lower[0]"]), {}), np.random.default_rng(0)
        list(lessons(shards, labels, 0, featurizer, PretrainSettings(), rng))

    def browse(_):
        clusters = Clusters(parts / "clusters")
        clusters.label(WORDS), clusters.sizes(), clusters.members(0)

    meta, arrays = storage.read(old / "compact.hucrf", "model")
    storage.write(folder / "checkpoint", "checkpoint", meta | {"run": "x", "round": 0}, arrays)
    return {
        folder / "v2" / "subwords.hucrf": ("model", tag),
        old / "perceptron.hucrf": ("model", tag),
        old / "theta.hucrf": ("theta", start),
        folder / "checkpoint": ("checkpoint", CHECKPOINT.read),
        parts / "shards" / "shards.hucrf": ("vocabulary", learn),
        parts / "shards" / "vocabulary.hucrf": ("vocabulary", learn),
        parts / "shards" / "00000.hucrf": ("shard", learn),
        parts / "clusters" / "labels.hucrf": ("labels", learn),
        parts / "clusters" / "00000.hucrf": ("labels", learn),
        parts / "clusters" / "senses.hucrf": ("senses", browse),
        parts / "clusters" / "words.hucrf": ("words", lambda p: WordTable.from_clusters(p.parent)),
        parts / "embedding.hucrf": ("embedding", lambda _: occurrence_vectors(parts, WORDS)),
    }


def fuzz(folder):
    shutil.copytree(GOLDEN, folder)
    featurizers.CACHE_BYTES = 100_000
    rng, refusals = np.random.default_rng(0), Counter()
    for path, (kind, use) in uses(folder).items():
        use(path)
        sound = path.read_bytes()
        for how, meta, arrays, refused in wrong_files(*storage.loads(sound, kind, path), rng):
            print(path.name, how, flush=True)
            path.write_bytes(storage.dumps(kind, meta, arrays))
            try:
                use(path)
            except HucrfError:
                refusals[kind] += 1
            else:
                optional = how.startswith(("words/", "cluster")) and how.endswith("dropped")
                assert not refused or (optional and kind in ("theta", "words")), "it was accepted"
        path.write_bytes(sound)
    print(json.dumps(refusals))


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]))
