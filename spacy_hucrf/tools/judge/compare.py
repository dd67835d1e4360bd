"""Whether one model beats another on the same data, and where they differ."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ...base.errors import HucrfError
from ...corpus.sentences import sentences
from ...learning.scores.intervals import SIGNIFICANT, paired
from ...learning.scores.matching import Overlaps, as_records, judged, listed, starting_in
from ...learning.scores.tally import Tally
from ...model.intents import INTENT, Intent, Request
from ...model.targets import ENTS, SPANS, Target
from .. import models
from .intents import confusion_lines, confusions, measures

_LABELS_SHOWN = 15


def load_pair(a: str, b: str, code: Path | None, component: str) -> tuple[list[Language], Target]:
    """Two pipelines, and the target of the tagger in either."""
    pipelines = [models.load_pipeline(name, code) for name in (a, b)]
    found = (models.taggers_in(nlp).items() for nlp in pipelines)
    taggers = [[tagger for name, tagger in own if component in ("", name)] for own in found]
    ours, theirs = ({tagger.target for tagger in own} for own in taggers)
    if ours | theirs == {ENTS, SPANS}:  # the one's entities are scored as its spans
        return pipelines, next(x for x in ours | theirs if x.nests)
    if len(shared := ours & theirs if ours and theirs else ours | theirs) != 1:
        in_a, in_b = (", ".join(sorted(targets)) or "none" for targets in (ours, theirs))
        raise HucrfError(
            f"The two need one target in common, and have taggers for: {in_a} in {a}; {in_b} in "
            f"{b}. Check the paths, or name a tagger with --component."
        )
    return pipelines, shared.pop()


class Comparisons:
    """On the target, and on intents and whole requests if the data and both models have those."""

    def __init__(self, a: Sequence[Example], b: Sequence[Example], target: Target) -> None:
        targets = [target] * any(target.marks(example.reference) for example in a)
        targets += measures(a, target) if measures(b, target) else []
        if not targets:
            raise HucrfError(f"The data has no {target} labels to compare on. Check the file.")
        self._each = [Comparison(a, b, own) for own in targets]
        self._confusions = {"A": confusions(a), "B": confusions(b)} if INTENT in targets else {}

    def lines(self, names: Sequence[str], top: int) -> Iterator[str]:
        for i, comparison in enumerate(self._each):
            yield from [""] * (i > 0)
            yield from comparison.lines(names, top)
        for letter, found in self._confusions.items():
            yield from (f"{letter}: " * (not i) + x for i, x in enumerate(confusion_lines(found)))

    def as_json(self) -> dict[str, Any]:
        first, *others = self._each
        found = first.as_json() | {str(each.target): each.as_json() for each in others}
        return found | ({"intent_confusions": self._confusions} if self._confusions else {})


class Comparison:
    """Of the examples that two models, A and B, have tagged."""

    def __init__(self, a: Sequence[Example], b: Sequence[Example], target: Target) -> None:
        self.target, self.tallies = target, (Tally(a, target), Tally(b, target))
        is_aligned = isinstance(target, Intent) or all(len(x.x) == len(x.y) for x in (*a, *b))
        self._measure = target.measure if is_aligned else "F1"
        self._has_labels = not isinstance(target, Request)  # to show
        self.difference = paired(*(tally.counts() for tally in self.tallies))
        found = (x for pair in zip(a, b, strict=True) for x in _differences(*pair, target))
        self.sentences = sorted(found, key=lambda x: (-abs(x["gain"]), len(x["text"])))

    @property
    def better(self) -> str | None:
        return "AB"[self.difference.value > 0] if self.difference.p < SIGNIFICANT else None

    def _verdict(self) -> str:
        p = f"p = {max(self.difference.p, 0.0001):.4f}"
        if not self.sentences:
            return "No difference: the two give the same answers."
        if self.better:
            return f"{self.better} is better: the difference is significant ({p})."
        return f"No clear difference: chance alone often gives one as large ({p})."

    def lines(self, names: Sequence[str], top: int) -> Iterator[str]:
        for letter, name, tally in zip("AB", names, self.tallies, strict=True):
            yield f"{letter}: {name}"
            yield f"   {self._measure} {tally.score().describe(self.target)}"
        yield f"B less A: {self.difference}"
        yield self._verdict()
        if not self.sentences or not self._has_labels:
            return
        yield from ("", "By label, where the number of errors differs most:")
        for label in self._labels()[:_LABELS_SHOWN]:
            a, b = (tally.score(label).describe(self.target) for tally in self.tallies)
            yield from (f"  {label}", f"    A: {a}", f"    B: {b}")
        wins = [sum(side * x["gain"] > 0 for x in self.sentences) for side in (-1, 1)]
        yield ""
        yield (
            f"They differ on {len(self.sentences):,} sentence(s). A makes fewer errors on "
            f"{wins[0]:,}, and B on {wins[1]:,}."
        )
        for sentence in self.sentences[:top]:
            yield f"  {' '.join(sentence['text'].split()):.300}"
            for key in ("gold", "A", "B"):
                yield f"    {key + ':':<6}{listed(sentence[key]):.300}"

    def _labels(self) -> list[str]:
        a, b = self.tallies
        return sorted(
            {*a.labels, *b.labels}, key=lambda x: (-abs(a.n_errors(x) - b.n_errors(x)), x)
        )

    def as_json(self) -> dict[str, Any]:
        scores = {
            letter: tally.score()._asdict()
            | {
                "labels": {
                    label: tally.score(label)._asdict() for label in tally.labels * self._has_labels
                }
            }
            for letter, tally in zip("AB", self.tallies, strict=True)
        }
        verdict = {"difference": self.difference._asdict(), "better": self.better}
        return scores | verdict | {"sentences": self.sentences * self._has_labels}


def _differences(a: Example, b: Example, target: Target) -> Iterator[dict[str, Any]]:
    """Each sentence on which the two differ, with the marks in dispute and B's gain in errors."""
    (gold, ours), (_, theirs) = judged(a, target), judged(b, target)
    touching = Overlaps(gold)
    for span in sentences(a.reference) if ours != theirs else ():
        in_a, in_b = set(starting_in(span, ours)), set(starting_in(span, theirs))
        if disputed := in_a ^ in_b:
            touched = {x for mark in disputed for x in touching(mark.start, mark.end)}
            sides = {"gold": touched, "A": in_a - in_b, "B": in_b - in_a}
            records = {key: as_records(span, marks) for key, marks in sides.items()}
            gain = sum(1 if (mark in touched) == (mark in in_b) else -1 for mark in disputed)
            yield {"text": span.text, **records, "gain": gain}
