"""One self-contained HTML page about a trained tagger. report.html is its template."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup
from spacy.language import Language
from spacy.training import Example

from ...base.outputs import atomic
from ...clusters.browse import Clusters
from ...corpus.shards import Shards
from ...learning.scores.intervals import Score
from ...learning.scores.matching import as_records
from ...learning.scores.tally import Tally
from ...model.credits import describe_credits
from ...model.intents import INTENT
from ...model.targets import Mark, Target
from ..drawing import drawn
from ..judge.curve import verdict
from ..judge.intents import measures
from ..labelling.audit import where
from ..models import is_synthetic
from .mistakes import Confusion, Mistakes, Passage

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


class _Kind(NamedTuple):
    """The tables of the labels, or of the intents."""

    name: str
    labels: list[tuple[str, Score, Score, Score]]
    n_mistakes: int
    confusions: list[tuple[Confusion, int, list[str]]]

    @classmethod
    def of(cls, name: str, tally: Tally, mistakes: Mistakes) -> "_Kind":
        labels = [(x, tally.precision(x), tally.recall(x), tally.score(x)) for x in tally.labels]
        confusions = [
            (confusion, count, [text for text, _ in mistakes.examples[confusion].most_common(3)])
            for confusion, count in mistakes.confusions.most_common(CONFUSIONS)
        ]
        labels.sort(key=lambda row: -row[-1].support)
        return cls(name, labels, mistakes.confusions.total(), confusions)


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
    n_folds, mistakes = run.checks.get("scores", {}).get("folds", 0), Mistakes(examples, target)
    of_intents = measures(examples, target)
    has_slots = not of_intents or any(target.marks(example.reference) for example in examples)
    kinds = [_Kind.of("labels", Tally(examples, target, n_folds), mistakes)] * has_slots
    if of_intents:
        kinds.append(
            _Kind.of("intents", Tally(examples, INTENT, n_folds), Mistakes(examples, INTENT))
        )
    totals = {x.measure: Tally(examples, x, n_folds).score().describe(x) for x in of_intents}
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
        entities=target.spans and has_slots,
        synthetic=is_synthetic(nlp),
        borrowed=describe_credits(nlp.meta),
        kinds=kinds,
        has_slots=has_slots,
        totals=totals,
        curves=_curves(run.log, "score" if of_intents else target.measure) if run.log else [],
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


def _curves(log: Path, measure: str) -> list[Curve]:
    rows = [json.loads(line) for line in log.read_bytes().splitlines()]
    # The logged loss is a sum over the steps since the last evaluation.
    before = [-1, *(row["step"] for row in rows)]
    losses = [
        (row["step"], sum(row["losses"].values()) / (row["step"] - previous))
        for row, previous in zip(rows, before, strict=False)
    ]
    return [
        Curve(f"Dev {measure}", [(row["step"], 100 * row["score"]) for row in rows]),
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
    for ent, mark in zip(ents, sorted(shown), strict=True):
        ent["params"] = {"bg": _RIGHT if mark in others else colour}
    return Markup(drawn(passage.span.text, ents, nlp.vocab.writing_system))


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
