"""Tagging with neither `Doc`s nor spaCy, which takes longer to import than a book takes to tag."""

import configparser
import json
import math
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...base.errors import HucrfError
from ...base.folders import files_in
from ...model.features.featurizer import Tokens
from ...model.hucrf import Hucrf
from ...model.rules.forcing import forcing
from ...model.rules.matcher import Rules
from ...model.targets import Target
from ...model.text._splitter import Splitter
from ...model.text.patterns import Patterns
from ...pipeline import stored
from ...pipeline.settings import COMPONENT, DEFAULTS, check_ranges, checked_target
from ._json import ROW
from .found import DECIMALS, Findings

_OF_RULES = [
    {"@tokenizers": name}
    for name in ("spacy.Tokenizer.v1", "spacy_hucrf.Tokenizer.v1", "spacy_hucrf.Whitespace.v1")
]
_CALLBACKS = ("before_creation", "after_creation", "after_pipeline_creation")


@dataclass
class Plain:
    """A pipeline that is only a tokenizer of rules and a tagger of their words.

    vocab: spaCy's, if the tagger reads its vectors
    """

    splitter: Splitter
    crf: Hucrf
    rules: Rules | None
    target: Target
    intent_threshold: float
    vocab: Any = None

    @classmethod
    def read(cls, model: str, component: str) -> "Plain | None":
        """From a folder or an installed package. None leaves it to spaCy, with all its errors."""
        try:
            return _read(_folder_of(model), component)
        except (HucrfError, OSError, ValueError, LookupError, TypeError, configparser.Error):
            return None

    def find(self, texts: list[str], with_confidence: bool) -> list[Findings]:
        """What the pipeline would mark in each text."""
        tokens, predictor = self.splitter.split(texts), self.crf.predictor
        inputs, spaces = np.zeros((len(tokens.keys), 2), np.uint64), None
        inputs[:, 0] = tokens.keys
        if predictor.featurizer.spanning or (self.rules and self.rules.needs_spaces):
            spaces = np.append(tokens.starts[1:] > tokens.ends[:-1], False)[: len(inputs)]
        given = Tokens(inputs, tokens.lengths, tokens.spell, self.vocab, spaces)
        force = forcing(self.rules, predictor.scheme, given, batch := predictor.batch(given))
        prediction = predictor.predict(batch, None, [force], with_confidence)
        found = prediction.spans(tokens.lengths)
        rows = np.empty(len(found.at), ROW)
        rows["label"], rows["first"], rows["stop"] = found.labels, found.first, found.stop
        rows["start"] = tokens.starts[found.before + found.first]
        rows["end"], rows["confidence"] = tokens.ends[found.before + found.stop - 1], math.nan
        if with_confidence:
            rows["confidence"] = prediction.confidences()[1][found.at].astype(float).round(DECIMALS)
        names = list(predictor.scheme.labels)
        results = [
            Findings(rows[start:stop], names, n_tokens)
            for (start, stop), n_tokens in zip(pairwise(found.cuts), tokens.lengths, strict=True)
        ]
        answers = prediction.intent_probabilities(self.intent_threshold)
        for own, answer in zip(results, answers, strict=False):
            own.cats, own.intent = answer
        return results


def _folder_of(model: str) -> Path:
    """A package comes before a folder of its name, as in spaCy."""
    spec = find_spec(model) if model.isidentifier() else None
    if not (spec and spec.origin):
        return Path(model)
    package = Path(spec.origin).parent
    if len(list(package.glob("*.py"))) > 1:
        raise ValueError("It has code of its own")
    meta = json.loads((package / "meta.json").read_bytes())
    return package / f"{meta['lang']}_{meta['name']}-{meta['version']}"


def _read(folder: Path, component: str) -> Plain | None:
    config = configparser.RawConfigParser()
    config.optionxform = str  # type: ignore[assignment,method-assign]
    config.read_string((folder / "config.cfg").read_text("utf-8"))

    def block(name: str) -> dict[str, Any]:
        """A reference to a variable is not JSON, so it raises."""
        return {key: json.loads(value) for key, value in config[name].items()}

    nlp = block("nlp")
    (name,) = nlp["pipeline"]
    own, prefix = block(f"components.{name}"), f"components.{name}."
    inner = {x.removeprefix(prefix) for x in config if x.startswith(prefix)}
    if (
        any(map(nlp.get, ("disabled", *_CALLBACKS)))
        or not _is_spacys(nlp["lang"])
        or block("nlp.tokenizer") not in _OF_RULES
        or own.pop("factory") != COMPONENT
        or component not in ("", name)
        or not (own.keys() <= DEFAULTS.keys() and inner <= {"trainer", "patterns"})
    ):
        return None
    own = DEFAULTS | own | ({"trainer": block(f"{prefix}trainer")} if "trainer" in inner else {})
    if own["encoder"] or type(own["split_lines"]) is not bool:
        return None
    of_entities = "spans_key", "incorrect_spans_key", "annotated_labels", "intents"
    target = checked_target(own["target"], *(own[key] for key in of_entities))
    check_ranges(own["hidden"], own["trainer"], own["threads"], own["intent_threshold"])
    file = folder / name / stored.MODEL_FILE
    for path in (folder / "meta.json", *files_in(folder / "vocab")):
        path.open("rb").close()  # as spaCy would, so that no command writes over them
    patterns = Patterns.read(folder / "tokenizer")
    meta, arrays = stored.MODEL.read(file)
    stored.check_fit(meta, arrays, name, target, has_encoder=False)
    features, rules = meta["features"], stored.rules_in(meta, arrays)
    if features["pipeline_width"] or "custom:" in str(features) or (rules and rules.needs_docs):
        return None
    crf = stored.load(meta, arrays, file, own["trainer"], None)
    if crf.featurizer.given:
        return None
    crf.featurizer.extractor.splits_lines = own["split_lines"]
    return Plain(Splitter(patterns), crf, rules, target, own["intent_threshold"])


def _is_spacys(lang: str) -> bool:
    """A language from another package may make its Docs in any way."""
    origin = getattr(find_spec("spacy"), "origin", "")
    return Path(origin).with_name("lang").joinpath(lang, "__init__.py").is_file() and bool(lang)
