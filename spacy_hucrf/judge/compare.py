"""Whether one model beats another on the same data, and where they differ."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..corpus.overlap import sentences
from ..errors import HucrfError
from ..pipeline.tagger import HucrfTagger
from ..workflow import models
from .intervals import SIGNIFICANT, paired
from .tally import Mark, Tally, judged

_LABELS_SHOWN = 15


def load_pair(a: str, b: str, code: Path | None, component: str) -> tuple[list[Language], str]:
    """Two pipelines, and the target of the tagger in either."""
    pipelines = [models.load_pipeline(name, code) for name in (a, b)]
    taggers = [
        [
            pipe
            for name, pipe in nlp.pipeline
            if isinstance(pipe, HucrfTagger) and component in ("", name)
        ]
        for nlp in pipelines
    ]
    for tagger in (*taggers[0], *taggers[1]):
        models.refuse_spans_key(tagger.spans_key)
    ours, theirs = ({tagger.target for tagger in own} for own in taggers)
    if len(shared := ours & theirs if ours and theirs else ours | theirs) != 1:
        in_a, in_b = (", ".join(sorted(targets)) or "none" for targets in (ours, theirs))
        raise HucrfError(
            f"The two need one target in common, and have taggers for: {in_a} in {a}; {in_b} in "
            f"{b}. Check the paths, or name a tagger with --component."
        )
    return pipelines, shared.pop()


class Comparison:
    """Of the examples that two models, A and B, have tagged."""

    def __init__(self, a: Sequence[Example], b: Sequence[Example], target: str) -> None:
        self.target, self.tallies = target, (Tally(a, target), Tally(b, target))
        if not self.tallies[0].score().support:
            raise HucrfError(f"The data has no {target} labels to compare on. Check the file.")
        self._is_accuracy = target != "ents" and all(len(x.x) == len(x.y) for x in (*a, *b))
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
        measure = "accuracy" if self._is_accuracy else "F1"
        for letter, name, tally in zip("AB", names, self.tallies, strict=True):
            yield f"{letter}: {name}"
            yield f"   {measure} {tally.score().describe(self.target)}"
        yield f"B less A: {self.difference}"
        yield self._verdict()
        if not self.sentences:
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
                listed = ", ".join(f"[{x['text']}]{x['label']}" for x in sentence[key])
                yield f"    {key + ':':<6}{listed or 'nothing':.300}"

    def _labels(self) -> list[str]:
        def change(label: str) -> int:
            a, b = (tally.counts(label).sum(axis=0) @ (-2, 1, 1) for tally in self.tallies)
            return -abs(a - b)

        return sorted(sorted({*self.tallies[0].labels, *self.tallies[1].labels}), key=change)

    def as_json(self) -> dict[str, Any]:
        scores = {
            letter: tally.score()._asdict()
            | {"labels": {label: tally.score(label)._asdict() for label in tally.labels}}
            for letter, tally in zip("AB", self.tallies, strict=True)
        }
        verdict = {"difference": self.difference._asdict(), "better": self.better}
        return scores | verdict | {"sentences": self.sentences}


def _differences(a: Example, b: Example, target: str) -> Iterator[dict[str, Any]]:
    """Each sentence on which the two differ, with the marks in dispute and B's gain in errors."""
    (gold, ours), (_, theirs) = judged(a, target), judged(b, target)
    for span in sentences(a.reference) if ours != theirs else ():
        inside = range(span.start_char, span.end_char)
        if not (disputed := {mark for mark in ours ^ theirs if mark[0] in inside}):
            continue
        touched = {g for g in gold if any(g[0] < m[1] and m[0] < g[1] for m in disputed)}
        sides = {"gold": touched, "A": disputed & ours, "B": disputed & theirs}
        gain = sum(1 if (mark in gold) == (mark in theirs) else -1 for mark in disputed)
        text = span.text
        listed = {key: [_record(m, text, inside[0]) for m in sorted(x)] for key, x in sides.items()}
        yield {"text": text, **listed, "gain": gain}


def _record(mark: Mark, text: str, offset: int) -> dict[str, Any]:
    start, end = max(mark[0] - offset, 0), mark[1] - offset
    return {"start": start, "end": end, "label": mark[2], "text": text[start:end]}
