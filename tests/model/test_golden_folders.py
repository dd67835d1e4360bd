"""Shards, clusters and vectors of format version 1 must open in every later release.

`python tests/model/test_golden_folders.py`, with tests/support on PYTHONPATH, made them. Keep them
as they are: a new format version adds a folder of its own.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import planting
import pytest

from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.clusters.settings import ClusterSettings, EmbedSettings
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import Executor
from spacy_hucrf.learning.pretrain.config import TaggerConfig
from spacy_hucrf.learning.pretrain.run import pretrain
from spacy_hucrf.learning.pretrain.settings import PretrainSettings
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.study.language_models.embed import embed
from spacy_hucrf.study.language_models.folder import MODEL, occurrence_vectors

GOLDEN = Path(__file__).parent / "golden" / "v1" / "folders"
SENTENCES = [["cookb", "boilc", "stock", "potd"], ["clerkb", "lendc", "stock", "loand", "Zoë"]]


def answers():
    shards, clusters = Shards(GOLDEN / "shards"), Clusters(GOLDEN / "clusters")
    last = len(shards) - 1
    vectors = np.concatenate(occurrence_vectors(GOLDEN, SENTENCES))
    return {
        "tokens": shards.n_tokens,
        "last words": [shards.words[i] for i in shards.ids(last)[-10:]],
        "last labels": PseudoLabels(GOLDEN / "clusters").labels(last)[-10:].tolist(),
        "senses": [[str(s), s.cluster, s.count] for s in clusters.senses("stock")],
        "new labels": clusters.label(SENTENCES).tolist(),
        "vectors": [round(x, 5) for x in vectors[:, 0].tolist()],
    }


def test_the_golden_folders_hold_what_they_held():
    expected = json.loads((GOLDEN / "expected.json").read_text())
    assert answers() == expected | {"vectors": pytest.approx(expected["vectors"], abs=1e-3)}


def test_the_golden_shards_and_clusters_still_pretrain(tmp_path):
    tagger, out = TaggerConfig(parse_templates(["lower[0]"]), {}, 8), tmp_path / "theta.hucrf"
    settings = PretrainSettings(epochs=1)
    pretrain(GOLDEN / "shards", GOLDEN / "clusters", out, tagger, settings, Executor())
    assert out.exists()


def make_golden(scratch):
    text = planting.plant(scratch).text
    GOLDEN.mkdir()
    shards = tokenize([text], GOLDEN / "shards", max_tokens=4000, shard_tokens=3000).path
    cluster(shards, GOLDEN / "clusters", "cca-multisense", ClusterSettings(n_clusters=8, rank=8))
    embed(shards, scratch / "vectors", EmbedSettings(senses="recursive", width=4))
    shutil.copy(scratch / "vectors" / MODEL, GOLDEN)
    (GOLDEN / "expected.json").write_text(json.dumps(answers(), indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make_golden(Path(folder))
