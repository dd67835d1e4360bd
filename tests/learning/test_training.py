"""The one function that trains, beside `spacy train`."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_hucrf.base import storage
from spacy_hucrf.learning.recipe import Recipe, schedule
from spacy_hucrf.learning.training import train
from spacy_hucrf.model.targets import ENTS

DOCS, DEV = toy.references(Vocab(), 60), toy.references(Vocab(), 12, seed=1)
AUGMENTING = {
    "@readers": "spacy.Corpus.v1",
    "path": "${paths.train}",
    "augmenter": {"@augmenters": "spacy.lower_case.v1", "level": 0.5},
}


@pytest.fixture
def config(scratch):
    config = Recipe.from_preset("ner", ENTS, "xx", seed=3).config
    config["training"] |= schedule(6)
    config["training"]["batcher"]["size"] = 100
    return config


def assert_same_weights(*pipelines):
    a, b = (storage.loads(toy.pipe(nlp).to_bytes(), "model", "")[1] for nlp in pipelines)
    np.testing.assert_equal(a, b)


@pytest.mark.parametrize("reader", [None, AUGMENTING], ids=["ours", "spaCy's"])
def test_it_gives_the_model_that_spacy_train_does(config, reader):
    config["corpora"]["train"] = reader or config["corpora"]["train"]
    config.to_disk("config.cfg", interpolate=False)
    DocBin(docs=DOCS).to_disk("train.spacy")
    DocBin(docs=DEV).to_disk("dev.spacy")
    spacy_train(
        "config.cfg", "out", overrides={f"paths.{x}": f"{x}.spacy" for x in ("train", "dev")}
    )
    ours, theirs = train(config, DOCS, DEV), spacy.load("out/model-best")
    assert_same_weights(ours, theirs)
    assert ours.meta["performance"]["ents_f"] == pytest.approx(theirs.meta["performance"]["ents_f"])


def test_the_best_evaluation_is_kept_and_each_is_logged(config, monkeypatch):
    scores = iter([0.1, 0.9, 0.5, 0.4, 0.1, 0.9])
    monkeypatch.setattr(spacy.Language, "evaluate", lambda *_: {"ents_f": next(scores)})
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v3", "output_file": "log"}
    best = train(config, DOCS, DEV)
    assert [json.loads(row)["step"] for row in Path("log").read_text().splitlines()] == [0, 2, 4, 6]
    config["training"]["max_steps"] = 2
    assert_same_weights(best, train(config, DOCS, DEV))


def test_our_reader_needs_no_file_and_the_config_keeps_its_paths(config, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "missing")
    nlp = Recipe(config).fit(DOCS, epochs=5)
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS
    assert nlp.config["paths"] == config["paths"] and not any(Path().iterdir())
