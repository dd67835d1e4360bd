"""The step `report`."""

from spacy.language import Language
from spacy.training import Example

from ...base import progress
from ...base.records import read_record
from ...tools import models
from ...tools.judge import scores
from ..prepare.data import docs_in, scored_part
from ..results import Results
from ..settings import Settings
from .ruling import list_new_terms
from .summary import summary

_SHOWN = ("corpus", "target", "lang", "preset", "pretrain", "vectors", "teacher", "seed")


def report(s: Settings) -> None:
    """Write metrics/NAME.html, and sum up the results"""
    results, nlp = Results.final(s, "report"), models.load_pipeline(s.model)
    shown = {name: getattr(s, name) for name in _SHOWN}
    of_rules = list_new_terms(s, nlp) if s.rules else []
    s.stamps.run(
        "report",
        lambda: _write_page(s, results, nlp, shown, of_rules),
        values=(shown, s.summary.cautions, results.checks, of_rules),
        inputs=[
            s.model,
            s.metrics,
            results.kept.log if s.dev_part else None,
            s.part("dev"),
            s.clusters if s.method else None,
        ],
        outputs=[s.report],
    )
    for line in summary(s, results, nlp, of_rules):
        progress.say(progress.printable(line))


def _write_page(
    s: Settings, results: Results, nlp: Language, shown: dict[str, object], of_rules: list[str]
) -> None:
    from ...tools.report.page import Run, write_report

    if results.folds:
        pairs, judged = docs_in(s.held_out), "all the labels, cross-validated"
        examples = list(map(Example, pairs[::2], pairs[1::2]))
    elif not s.dev_part:
        examples, judged = [], ""
    else:
        unfitted = models.load_pipeline(results.unfitted) if s.summary.refitted else nlp
        docs = models.read_references(unfitted, dev := scored_part(s, "dev"), s.target)
        examples, judged = models.tagged(unfitted, docs), dev.name
    run = Run(
        scores=scores.headline(read_record(s.metrics), s.target),
        method=results.method_of_scoring(),
        settings=shown,
        cautions=s.summary.cautions,
        teaching=results.teaching_told(),
        checks=results.checks,
        suspects_file=s.suspects,
        log=results.kept.log if s.dev_part else None,
        rules=of_rules,
    )
    clusters = s.clusters if s.method else None
    write_report(s.report, nlp, s.target, examples, judged, s.name, clusters, s.shards, run)
    progress.say(f"Wrote {s.report}")
