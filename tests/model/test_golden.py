"""Files of format version 1 must load, and give the same answers, in every later release.

`python tests/model/test_golden.py`, with tests/support on PYTHONPATH, made them. Keep them as they
are: a new format version adds a folder of its own.
"""

import json
import shutil
import tempfile
from pathlib import Path

import naive
import numpy as np
import pytest
import toy

from spacy_hucrf.base import storage
from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import Executor
from spacy_hucrf.learning.pretrain.config import TaggerConfig
from spacy_hucrf.learning.pretrain.run import pretrain
from spacy_hucrf.learning.pretrain.settings import PretrainSettings
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.files import Theta

GOLDEN = Path(__file__).parent / "golden" / "v1"
MODELS = ["likelihood", "perceptron", "compact"]
HIDDEN, PATTERNS = 8, {"short": r"\w{1,2}"}
TEMPLATES = [
    *("word[0]", "lower[-1]", "shape[0]", "prefix1[0]", "suffix2[0]", "chars3[0]"),
    *("regex:short[0]", "shape[-1]&shape[0]", "lexicon:places[0]", "lower[1..3]"),
    *("shape[mention-1]", "cluster64[0]", "casing[0]", "vector[0]"),
]
TEXTS = [toy.TEXT, "we met Zoë in ROME\n\nZoë likes 12 rye-bread 🙂", "buy la paz tea now"]


def answers(data):
    return toy.readings(data, TEXTS, 2)


def theta_sums(path):
    """For each word of a text, the first unit's sum over its features in θ."""
    theta = Theta.read(path, parse_templates(TEMPLATES), PATTERNS, HIDDEN)
    featurizer = Featurizer(theta.templates, theta.patterns)
    batch = naive.batch_of(featurizer, [toy.TEXT.split()])
    keys, _, ends = featurizer.extractor.expand(batch, naive.everything(batch))
    ids = theta.rows.table.find(keys)
    values = theta.rows.values[ids, 0] * theta.rows.scales[ids] * (ids >= 0)
    return [round(float(own.sum()), 4) for own in np.split(values, ends[:-1])]


@pytest.fixture(scope="module")
def expected():
    return json.loads((GOLDEN / "expected.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_a_golden_model_gives_its_answers(instruction_set, expected, name):
    found = answers((GOLDEN / f"{name}.hucrf").read_bytes())
    assert found == [[labels, pytest.approx(log_p, abs=0.05)] for labels, log_p in expected[name]]


def test_the_golden_theta_keeps_its_rows_and_starts_a_model(expected):
    path = GOLDEN / "theta.hucrf"
    assert theta_sums(path) == pytest.approx(expected["theta"], abs=1e-3)
    templates = [template for template in TEMPLATES if "lexicon" not in template]
    nlp = toy.blank({"theta": str(path)}, templates=templates, patterns=PATTERNS, hidden=HIDDEN)
    assert toy.ents(toy.train(nlp)(toy.TEXT)) == toy.ENTS


def make_golden(scratch):
    text, places, theta = scratch / "text.txt", scratch / "places.txt", scratch / "theta.hucrf"
    text.write_text("\n".join(doc.text for doc in toy.references(toy.blank().vocab, 400)))
    places.write_text("\n".join([*toy.VALUES["LOC"], "La Paz"]))
    shards, clusters = scratch / "shards", scratch / "clusters"
    tokenize([text], shards)
    cluster(shards, clusters, "cca", ClusterSettings(n_clusters=6, rank=6))
    tagger = TaggerConfig(parse_templates(TEMPLATES), PATTERNS, HIDDEN)
    pretrain(shards, clusters, theta, tagger, PretrainSettings(), Executor())
    GOLDEN.mkdir(parents=True)
    expected = {"theta": theta_sums(shutil.copy(theta, GOLDEN / theta.name))}
    for name in MODELS:
        nlp = toy.blank(
            {"theta": str(theta), "lexicons": {"places": str(places)}},
            templates=TEMPLATES,
            patterns=PATTERNS,
            hidden=HIDDEN,
            trainer={"algorithm": "perceptron" if name == "perceptron" else "likelihood"},
        )
        tagger = toy.pipe(toy.train(nlp))
        if name == "compact":
            tagger.compact()
        (GOLDEN / f"{name}.hucrf").write_bytes(tagger.to_bytes())
        expected[name] = answers(tagger.to_bytes())
    (GOLDEN / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    assert storage.FORMATS["model"][0] == storage.FORMATS["theta"][0] == 1
    with tempfile.TemporaryDirectory() as folder:
        make_golden(Path(folder))
