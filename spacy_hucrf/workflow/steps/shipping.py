"""The steps `evaluate` and `package`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...base import progress
from ...base.batches import batched
from ...base.errors import HucrfError
from ...base.records import read_record, write_record
from ...pipeline.tagger import COMPONENT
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

    def scored_on(path: Path) -> dict[str, Any]:
        return scores.on_gold_tokens(nlp, s.target, models.read_references(nlp, path, s.target))

    found: dict[str, Any] = {"dev": scored_on(scored_part(s, "dev"))}
    if results.folds:
        return results.checks["scores"] | {scores.LOWER_BOUND: bool(results.lacking)} | found
    if results.unfitted != s.model:
        nlp, tagger = models.load(s.model, component=COMPONENT)
    if (test := scored_part(s, "test")) != s.part("test"):
        found[scores.WITH_OVERLAP] = scored_on(s.part("test"))
    return scores.evaluate(nlp, tagger, models.read_references(nlp, test, s.target)) | found


def _measure_teacher(s: Settings, results: Results) -> dict[str, Any]:
    """Its speed is that on a sample of text whose layers it must compute."""
    nlp, tagger = models.load(s.teacher_model, component=COMPONENT)
    docs = models.read_references(nlp, scored_part(s, "dev" if results.folds else "test"), s.target)
    scores.on_gold_tokens(nlp, s.target, [docs[0][:_WARM_UP].as_doc()])
    sample = next(batched((doc[:_TIMED].as_doc() for doc in docs), len, _TIMED))
    speed = scores.on_gold_tokens(nlp, s.target, sample)["speed"]
    if results.folds:
        return results.checks["scores"][scores.TEACHER] | {"speed": speed}
    tagger.keep_layers()
    return scores.on_gold_tokens(nlp, s.target, docs) | {"speed": speed}


def package(s: Settings) -> None:
    """Build a wheel of the compact model in packages/"""
    results = Results.final(s, "package")
    refuse_twins(s)
    with progress.shown(False):  # the card's scores must be this model's, if the step runs alone
        evaluate(replace(s, force=False))

    def write() -> None:
        build_wheel(
            models.load_pipeline(s.model),
            s.wheel.parent,
            s.name,
            s.version,
            s.code_file,
            bundle=s.bundle,
            scores=lambda: read_record(s.metrics)["compact"],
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
