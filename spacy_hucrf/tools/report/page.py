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

from ...base.outputs import atomic
from ...clusters.browse import Clusters
from ...corpus.shards import Shards
from ...learning.scores.intervals import Score
from ...learning.scores.matching import as_records
from ...learning.scores.tally import Tally
from ...model.credits import describe_credits
from ...model.targets import Mark, Target
from ..judge.curve import verdict
from ..labelling.audit import where
from ..models import is_synthetic
from .mistakes import Mistakes, Passage

CONFUSIONS, PASSAGES, CLUSTERS, MEMBERS, WORDS = 20, 15, 100, 10, 10  # the most shown
_RIGHT, _MISSED, _WRONG = "#e4e7eb", "#ffe9a8", "#ffc9c2"


class Curve(NamedTuple):
    title: str
    points: list[tuple[int, float]]  # step, value


class Run(NamedTuple):
    """What only the workflow knows of a model."""

    scores: Mapping[str, str] | None = None
    method: str | None = None  # of scoring
    settings: Mapping[str, object] | None = None
    cautions: Sequence[str] = ()
    teaching: tuple[Mapping[str, str], str] | None = None  # dev scores, and which model was kept
    checks: Mapping[str, Any] = {}  # the learning curve and the suspect labels
    suspects_file: Path | None = None
    log: Path | None = None  # the JSONL file of spaCy's console logger
    rules: Sequence[str] = ()  # lines on them


def write_report(
    out: Path,
    nlp: Language,
    target: Target,
    examples: Sequence[Example],
    data: str,
    title: str,
    clusters: Path | None = None,
    shards: Path | None = None,
    run: Run = Run(),  # noqa: B008
) -> None:
    """`examples` are what `data` names, tagged."""
    curve = run.checks.get("curve")
    mistakes = Mistakes(examples, target)
    tally = Tally(examples, target, run.checks.get("scores", {}).get("folds", 0))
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
        **run._asdict(),
        growth=[(x["words"], Score(**x["score"])) for x in curve["points"]] if curve else [],
        verdict=curve and verdict(curve),
        suspects=[(where(x), x) for x in run.checks.get("suspects", ())],
        entities=target.spans,
        synthetic=is_synthetic(nlp),
        borrowed=describe_credits(nlp.meta),
        labels=sorted(labels, key=lambda row: -row[-1].support),
        n_mistakes=mistakes.confusions.total(),
        confusions=[
            (confusion, count, [text for text, _ in mistakes.examples[confusion].most_common(3)])
            for confusion, count in mistakes.confusions.most_common(CONFUSIONS)
        ],
        curves=_curves(run.log, target) if run.log else [],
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
    with atomic(out) as draft:
        draft.write_text(page, "utf-8")


def _curves(log: Path, target: Target) -> list[Curve]:
    rows = [json.loads(line) for line in log.read_bytes().splitlines()]
    # The logged loss is a sum over the steps since the last evaluation.
    before = [-1, *(row["step"] for row in rows)]
    losses = [
        (row["step"], sum(row["losses"].values()) / (row["step"] - previous))
        for row, previous in zip(rows, before, strict=False)
    ]
    return [
        Curve(f"Dev {target.measure}", [(row["step"], 100 * row["score"]) for row in rows]),
        Curve("Mean loss a step, since the last evaluation", losses),
    ]


def _draw(
    nlp: Language,
    passage: Passage,
    marks: list[Mark],
    others: list[Mark],
    colour: str,
    target: Target,
) -> Markup:
    """The passage in displaCy, with `colour` on the marks that are not among `others`."""
    shown = [mark for mark in marks if target.spans or mark not in others]
    ents = as_records(passage.span, shown)
    for ent, mark in zip(ents, shown, strict=True):
        ent["label"] = str(escape(mark.label))  # displaCy escapes text, but not labels
        ent["params"] = {"bg": _RIGHT if mark in others else colour}
    parsed = {"text": passage.span.text, "ents": ents, "settings": nlp.vocab.writing_system}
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
