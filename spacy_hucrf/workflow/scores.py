"""The scores in metrics/NAME.json."""

import json
from pathlib import Path
from typing import Any

from spacy.language import Language

from .. import storage
from ..pipeline.needs import given_annotation
from ..pipeline.scoring import MAIN_SCORE
from ..pipeline.tagger import HucrfTagger
from .models import is_synthetic, read_examples


def evaluate(
    nlp: Language, tagger: HucrfTagger, test: Path, dev: Path | None = None
) -> dict[str, Any]:
    """spaCy's scores on `test` with gold tokens, and the others under keys of their own.

    This leaves `tagger` compact.
    """
    scores = {"synthetic": is_synthetic(nlp), **nlp.evaluate(read_examples(nlp, test))}
    scores["tokenizer"] = None
    if not given_annotation(nlp):  # which plain text lacks
        scores["tokenizer"] = nlp.evaluate(read_examples(nlp, test, gold_tokens=False))
    if dev:
        scores["dev"] = nlp.evaluate(read_examples(nlp, dev))
    tagger.compact()
    scores["compact"] = nlp.evaluate(read_examples(nlp, test))
    return scores


def write_scores(scores: dict[str, Any], path: Path) -> None:
    with storage.atomic(path) as draft:
        draft.write_text(json.dumps(scores, indent=2) + "\n")


def read_scores(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def percent(score: float | None) -> str:
    """spaCy gives None when there was nothing to score."""
    return "n/a" if score is None else f"{100 * score:.2f}"


def headline(scores: dict[str, Any], target: str) -> dict[str, str]:
    """The main score of each evaluation, by its description."""
    key = MAIN_SCORE[target]
    name = "F1" if target == "ents" else "accuracy"
    if scores.get("synthetic"):
        name += " (synthetic)"
    parts = {
        f"Test {name}": scores,
        f"Test {name}, from plain text": scores["tokenizer"],
        f"Test {name}, compact model": scores["compact"],
        f"Dev {name}": scores.get("dev"),
    }
    return {title: percent(part.get(key)) for title, part in parts.items() if part}


def table(scores: dict[str, Any], target: str) -> list[str]:
    return aligned(headline(scores, target))


def aligned(lines: dict[str, str]) -> list[str]:
    width = max(map(len, lines)) + 1
    return [f"{title + ':':<{width}} {score}" for title, score in lines.items()]
