"""The scores in metrics/NAME.json."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

from ...learning.scores.intervals import Score
from ...learning.scores.tally import Tally
from ...model.intents import INTENT
from ...model.targets import Target
from ...model.text.absent import takes_text
from ...pipeline.needs import given_annotation
from ...pipeline.tagger import HucrfTagger
from ..models import examples_of, is_synthetic, on_own_intents, predicted
from .coverage import COVERAGE, coverage, coverage_lines
from .intents import INTENTS, confusion_lines, intent_scores

GOLD_TOKENS, PLAIN_TEXT = "", "tokenizer"
WITH_OVERLAP, LOWER_BOUND = "with_overlap", "lower_bound"
TEACHER = "teacher"  # a key for the scores of a teacher that the run has trained


class Evaluation:
    """Of one model, or of the folds of a cross-validation together."""

    def __init__(self, target: Target, n_folds: int = 0) -> None:
        self._target, self._n_folds = target, n_folds
        self.examples: dict[str, list[Example]] = defaultdict(list)
        self._seconds: dict[str, float] = defaultdict(float)

    def add(self, nlp: Language, tagger: HucrfTagger, docs: Sequence[Doc]) -> None:
        """This leaves `tagger` compact."""
        self.run(GOLD_TOKENS, nlp, docs)
        if takes_text(nlp) and not given_annotation(nlp):  # which plain text lacks
            self.run(PLAIN_TEXT, nlp, docs)
        tagger.compact()
        self.run("compact", nlp, docs)

    def run(self, key: str, nlp: Language, docs: Sequence[Doc]) -> None:
        self._nlp, examples = nlp, examples_of(nlp, docs, gold_tokens=key != PLAIN_TEXT)
        start = time.perf_counter()
        self.examples[key] += predicted(nlp, examples)
        self._seconds[key] += time.perf_counter() - start

    def scores(self) -> dict[str, Any]:
        """spaCy's scores with gold tokens, and the others under keys of their own."""
        parts = {key: self.part(key) for key in self.examples}
        main = parts.pop(GOLD_TOKENS)
        return {"synthetic": is_synthetic(self._nlp), **main, PLAIN_TEXT: None, **parts}

    def part(self, key: str) -> dict[str, Any]:
        examples = self.examples[key]
        scores = Scorer(self._nlp).score(examples)
        tally = Tally(examples, self._target, self._n_folds)
        if key == PLAIN_TEXT:  # spaCy takes a part of a gold token for the whole
            scores = {k: x for k, x in scores.items() if not k.startswith(f"{self._target}_")}
            scores |= tally.as_spacy()
        speed = sum(len(example.predicted) for example in examples) / self._seconds[key]
        of_intents = intent_scores(on_own_intents(self._nlp, examples), self._target, self._n_folds)
        if self._target.spans:
            scores[COVERAGE] = coverage(examples, self._target)
        return scores | of_intents | {"speed": speed, "interval": tally.score()._asdict()}


def evaluate(nlp: Language, tagger: HucrfTagger, docs: Sequence[Doc]) -> dict[str, Any]:
    """This leaves `tagger` compact."""
    evaluation = Evaluation(tagger.target)
    evaluation.add(nlp, tagger, docs)
    return evaluation.scores()


def on_gold_tokens(nlp: Language, target: Target, docs: Sequence[Doc]) -> dict[str, Any]:
    evaluation = Evaluation(target)
    evaluation.run(GOLD_TOKENS, nlp, docs)
    return evaluation.part(GOLD_TOKENS)


def described(interval: Mapping[str, Any] | None, target: Target, note: str = "") -> str:
    return Score(**interval).describe(target, note) if interval else "n/a"


def headline(scores: dict[str, Any], target: Target) -> dict[str, str]:
    """The main score of each evaluation, by its description."""
    name = target.measure
    note = " (synthetic)" * bool(scores.get("synthetic"))
    part = "Cross-validated" if scores.get("folds") else "Test"
    parts = {
        f"{part} {name}{note}": scores if "interval" in scores else None,
        f"{part} F1{note}, from plain text": scores.get(PLAIN_TEXT),
        f"{part} {name}{note}, compact model": scores.get("compact"),
        f"{part} {name}{note}, with the overlap": scores.get(WITH_OVERLAP),
        f"Dev {name}{note}": None if scores.get("folds") else scores.get("dev"),
    }
    bound = "a lower bound" * bool(scores.get(LOWER_BOUND))
    lines = {title: described(x.get("interval"), target, bound) for title, x in parts.items() if x}
    if "interval" in (teacher := scores.get(TEACHER, {})):
        lines[f"{part} {name}{note}, the teacher"] = described(teacher["interval"], target)
    if INTENTS in scores:  # the data may have no slots
        lines = {title: score for title, score in lines.items() if scores["interval"]["support"]}
    for whose, own in {"": scores, ", the teacher": teacher}.items():
        for measure, interval in own.get(INTENTS, {}).get("intervals", {}).items():
            lines[f"{part} {measure}{note}{whose}"] = described(
                interval, INTENT, bound * (not whose)
            )
    return lines


def table(scores: dict[str, Any], target: Target, with_coverage: bool = False) -> list[str]:
    confusions = scores.get(INTENTS, {}).get("confusions", ())
    lines = headline(scores, target)
    if with_coverage and target.spans:
        lines |= coverage_lines((scores.get(PLAIN_TEXT) or scores)[COVERAGE])
    return aligned(lines) + confusion_lines(confusions)


def aligned(lines: dict[str, str]) -> list[str]:
    width = max(map(len, lines), default=0) + 1
    return [f"{title + ':':<{width}} {score}" for title, score in lines.items()]
