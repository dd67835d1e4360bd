"""A preset's regular expressions pass through several configs, which treat `$` as a sign."""

import json
import re
import zipfile
from pathlib import Path

import spacy

from spacy_hucrf.base.configs import read_config

PATTERNS = {
    "capitals": "^[A-Z]+$",
    "price": r"\$[0-9]+",
    "two": "[$]$",
    "signs": r"\${2}",
    "dotted": r"\${a.b}",
    "doubled": r"\$\$|a$$",
}
MATCHES = {"capitals": "ADA", "price": "$12", "two": "$", "signs": "$$", "doubled": "a"}


def unpacked(wheel):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(wheel.parent)
    return next(wheel.parent.glob("*/*/config.cfg")).parent


def test_patterns_with_dollars_survive_training_saving_and_packaging(run, hucrf, own_preset):
    templates = ["ner.v2", *(f"regex:{name}[0]" for name in PATTERNS)]
    own = f"templates = {json.dumps(templates)}\npatterns = {json.dumps(PATTERNS)}"
    own_preset(('templates = ["ner.v2"]', own))
    run("package", preset="own", raw="raw.txt")
    spacy.load("training/mine/model-best").to_disk("saved")  # spaCy doubles the signs here
    hucrf("package", "saved", "again")
    wheels = [unpacked(next(Path(folder).glob("*.whl"))) for folder in ("packages", "again")]
    words = [*MATCHES.values(), "$$12", "$$$", "$$$$", "ADA$", "a$"]

    def behaviour(patterns):
        return {k: [w for w in words if re.fullmatch(x, w)] for k, x in patterns.items()}

    for model in ("training/mine/model-best", "saved", *wheels):
        tagger = spacy.load(model).get_pipe("hucrf_tagger")
        assert behaviour(tagger.crf.featurizer.patterns) == behaviour(PATTERNS)
        assert tagger.patterns == tagger.crf.featurizer.patterns
    for model in (Path("training/mine/model-best"), *wheels):
        saved = read_config(model / "config.cfg")["components"]["hucrf_tagger"]["patterns"]
        assert behaviour(saved) == behaviour(PATTERNS)
