"""One self-contained HTML page about a trained tagger. report.html is its template."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape
from spacy import displacy
from spacy.language import Language
from spacy.training import Example

from .. import storage
from ..clusters.browse import Clusters
from ..corpus.shards import Shards
from ..judge.curve import verdict
from ..judge.intervals import Score
from ..judge.tally import Tally
from ..labelling.audit import where
from .mistakes import Mark, Mistakes, Passage

CONFUSIONS, PASSAGES, CLUSTERS, MEMBERS, WORDS = 20, 15, 100, 10, 10  # the most shown
_RIGHT, _MISSED, _WRONG = "#e4e7eb", "#ffe9a8", "#ffc9c2"


class Curve(NamedTuple):
    title: str
    points: list[tuple[int, float]]  # step, value


def write_report(
    out: Path,
    nlp: Language,
    target: str,
    examples: Sequence[Example],
    *,
    data: str,
    title: str,
    scores: Mapping[str, str] | None = None,
    settings: Mapping[str, object] | None = None,
    synthetic: bool = False,
    cautions: Sequence[str] = (),
    teaching: tuple[Mapping[str, str], str] | None = None,
    borrowed: Sequence[str] = (),
    checks: Mapping[str, Any] | None = None,
    method: str | None = None,
    log: Path | None = None,
    clusters: Path | None = None,
    shards: Path | None = None,
) -> None:
    """`examples` are what `data` names, tagged. `log` is the JSONL file of spaCy's console logger.

    teaching: the dev scores of the model alone, the teacher and the student, and which was kept
    checks: the learning curve and the suspect labels, from a cross-validation
    """
    mistakes = Mistakes(((eg.reference, eg.predicted) for eg in examples), target)
    tally = Tally(examples, target)
    labels = [(x, tally.precision(x), tally.recall(x), tally.score(x)) for x in tally.labels]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        title=title,
        data=data,
        method=method,
        growth=[(x["words"], Score(**x["score"])) for x in checks["curve"]["points"]]
        if checks
        else [],
        verdict=checks and verdict(checks["curve"]),
        suspects=[(where(x), x) for x in checks["suspects"]] if checks else [],
        suspects_file=checks and checks["file"],
        entities=target == "ents",
        scores=scores,
        settings=settings,
        synthetic=synthetic,
        cautions=cautions,
        teaching=teaching,
        borrowed=borrowed,
        labels=sorted(labels, key=lambda row: -row[-1].support),
        n_mistakes=mistakes.confusions.total(),
        confusions=[
            (confusion, count, [text for text, _ in mistakes.examples[confusion].most_common(3)])
            for confusion, count in mistakes.confusions.most_common(CONFUSIONS)
        ],
        curves=_curves(log, target) if log else [],
        passages=[
            (
                _draw(nlp, passage, passage.gold, passage.predicted, _MISSED, target),
                _draw(nlp, passage, passage.predicted, passage.gold, _WRONG, target),
            )
            for passage in mistakes.passages[:PASSAGES]
        ],
        colours={"right": _RIGHT, "missed": _MISSED, "wrong": _WRONG},
        clusters=_clusters(clusters, shards) if clusters else None,
    )
    with storage.atomic(out) as draft:
        draft.write_text(page, "utf-8")


def _curves(log: Path, target: str) -> list[Curve]:
    rows = [json.loads(line) for line in log.read_bytes().splitlines()]
    # The logged loss is a sum over the steps since the last evaluation.
    before = [-1, *(row["step"] for row in rows)]
    losses = [
        (row["step"], sum(row["losses"].values()) / (row["step"] - previous))
        for row, previous in zip(rows, before, strict=False)
    ]
    return [
        Curve(
            "Dev F1" if target == "ents" else "Dev accuracy",
            [(row["step"], 100 * row["score"]) for row in rows],
        ),
        Curve("Mean loss a step, since the last evaluation", losses),
    ]


def _draw(
    nlp: Language, passage: Passage, marks: list[Mark], others: list[Mark], colour: str, target: str
) -> Markup:
    """The passage in displaCy, with `colour` on the marks that are not among `others`."""
    span, ents = passage.span, []
    for mark in marks:
        if target == "ents" or mark not in others:
            tokens = span.doc[mark.start : min(mark.end, span.end)]
            ents.append(
                {
                    "start": tokens.start_char - span.start_char,
                    "end": tokens.end_char - span.start_char,
                    "label": str(escape(mark.label)),  # displaCy escapes text, but not labels
                    "params": {"bg": _RIGHT if mark in others else colour},
                }
            )
    parsed = {"text": span.text, "ents": ents, "settings": nlp.vocab.writing_system}
    return Markup(displacy.render(parsed, style="ent", manual=True, jupyter=False))


def _clusters(folder: Path, text: Path | None) -> dict[str, Any]:
    model, shards = Clusters(folder), Shards(text) if text else None
    sizes = model.sizes()
    largest = sorted(range(len(sizes)), key=lambda number: -sizes[number])[:CLUSTERS]
    members = {number: model.members(number, MEMBERS) for number in largest}
    # The words whose second sense is most frequent are the most ambiguous ones.
    seconds = [m for found in members.values() for m in found if m.sense == 2 and m.word.isalpha()]
    words = []
    for second in sorted(seconds, key=lambda member: -member.count)[:WORDS]:
        senses = model.senses(second.word)
        contexts = model.examples(shards, second.word, 2) if shards else [[] for _ in senses]
        words.append(list(zip(senses, contexts, strict=True)))
    return {"sizes": sizes, "members": members, "words": words}
