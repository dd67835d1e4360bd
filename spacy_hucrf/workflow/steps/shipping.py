"""The steps `evaluate` and `package`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ...base import progress
from ...base.batches import batched
from ...base.errors import HucrfError
from ...base.records import read_record, write_record
from ...pipeline.settings import COMPONENT
from ...tools import models
from ...tools.judge import scores
from ...tools.shipping.package import build_wheel, card_of, module_name, plugin_url
from ..prepare.data import scored_part
from ..results import Results
from ..settings import Settings

_WARM_UP, _TIMED = 20, 2000  # tokens


def evaluate(s: Settings) -> None:
    """Write the scores to metrics/NAME.json"""
    results = Results.final(s, "evaluate")
    about = {"corpus": s.corpus, "teaching": results.teaching}

    def write() -> None:
        teacher = {scores.TEACHER: _measure_teacher(s, results)} if s.trains_teacher else {}
        write_record(about | _measure(s, results) | teacher, s.metrics)
        progress.say(f"Wrote {s.metrics}")

    inputs = [results.unfitted, s.model, s.parts, s.checks if results.folds else None, s.code_file]
    inputs += [s.teacher_model] * s.trains_teacher
    s.stamps.run("evaluate", write, values=about, inputs=inputs, outputs=[s.metrics])


def _measure(s: Settings, results: Results) -> dict[str, Any]:
    """From the test part or the folds, and from the dev part."""
    nlp, tagger = models.load(results.unfitted, component=COMPONENT)
    found: dict[str, Any] = {"dev": s.dev_part and _scored_on(s, nlp, scored_part(s, "dev"))}
    if results.folds:
        return results.checks["scores"] | {scores.LOWER_BOUND: bool(results.lacking)} | found
    if not s.test_part:
        return found | {"speed": _speed(s, nlp)}
    if results.unfitted != s.model:
        nlp, tagger = models.load(s.model, component=COMPONENT)
    found |= _with_overlap(s, nlp)
    docs = models.read_references(nlp, scored_part(s, "test"), s.target)
    return scores.evaluate(nlp, tagger, docs) | found


def _measure_teacher(s: Settings, results: Results) -> dict[str, Any]:
    nlp, tagger = models.load(s.teacher_model, component=COMPONENT)
    speed = {"speed": _speed(s, nlp)}  # before it may take its layers from the cache
    if results.folds:
        return results.checks["scores"][scores.TEACHER] | speed
    if not s.test_part:
        return speed
    tagger.keep_layers()
    return _scored_on(s, nlp, scored_part(s, "test")) | _with_overlap(s, nlp) | speed


def _scored_on(s: Settings, nlp: Language, path: Path) -> dict[str, Any]:
    return scores.on_gold_tokens(nlp, s.target, models.read_references(nlp, path, s.target))


def _with_overlap(s: Settings, nlp: Language) -> dict[str, Any]:
    overlaps = scored_part(s, "test") != s.part("test")
    return {scores.WITH_OVERLAP: _scored_on(s, nlp, s.part("test"))} if overlaps else {}


def _speed(s: Settings, nlp: Language) -> float:
    """In words a second, on a sample."""
    docs = models.read_references(nlp, s.shown_part, s.target)
    sample = next(batched((doc[:_TIMED].as_doc() for doc in docs), len, _TIMED))
    models.tagged(nlp, [docs[0][:_WARM_UP].as_doc()])
    return scores.on_gold_tokens(nlp, s.target, sample)["speed"]


def package(s: Settings) -> None:
    """Build a wheel of the compact model in packages/"""
    results = Results.final(s, "package")
    refuse_twins(s)
    with progress.shown(False):  # the card's scores must be this model's, if the step runs alone
        evaluate(replace(s, force=False))

    def write() -> None:
        found = read_record(s.metrics)
        build_wheel(
            models.load_pipeline(s.model),
            s.wheel.parent,
            s.name,
            s.version,
            s.code_file,
            bundle=s.bundle,
            scores=(lambda: found["compact"]) if "compact" in found else None,
            scored_on=results.scored_on(),
        )

    inputs = [s.model, s.metrics, s.code_file]
    outputs = [s.wheel.parent] if s.bundle else [s.wheel, card_of(s.wheel)]
    s.stamps.run("package", write, values=(plugin_url(), s.wheel), inputs=inputs, outputs=outputs)


def refuse_twins(s: Settings) -> None:
    """Packaging does not tell - from _ or a from A, so such names would share a wheel."""
    for path in s.work.parent.glob("*/settings.json"):
        name = path.parent.name
        twin = name != s.name and module_name("", name) == module_name("", s.name)
        if twin and Settings.load(name).wheel == s.wheel:
            raise HucrfError(
                f"The names {s.name!r} and {name!r} give the same package, so one would overwrite "
                f"the other's {s.wheel}. Choose another --vars.name, or remove {path.parent}."
            )
