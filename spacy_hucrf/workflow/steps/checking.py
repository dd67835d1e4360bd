"""The step `check`: a cross-validation, and then perhaps a last training on all the labels."""

import json
import statistics
from dataclasses import replace
from typing import Any

from spacy import util
from spacy.tokens import DocBin

from ...base import progress
from ...base.configs import read_config
from ...base.outputs import atomic
from ...base.records import read_record, write_record
from ...learning.recipe import Recipe
from ...learning.teach.run import RECORD, TAUGHT
from ...learning.teach.settings import SELF, STUDENT_EPOCHS
from ...learning.training import tagger_of
from ...tools import models
from ...tools.judge.curve import LearningCurve, for_all_labels
from ...tools.judge.folds import QUICK, Folds, can_fold, pieces_for
from ...tools.judge.scores import GOLD_TOKENS, PLAIN_TEXT, Evaluation
from ...tools.labelling.audit import Audit
from ...tools.shipping.metadata import SCORED_ON
from ..edits import keeping_edits
from ..prepare import data
from ..publish import publish
from ..results import Results
from ..settings import Settings
from .training import save_model

SUSPECTS_SHOWN = 10
_QUICK_FOLDS = 3  # where the score is not cross-validated


def check(s: Settings) -> None:
    """Cross-validate. With few labels and no test file, then train on all the labels"""
    if not s.folds:
        progress.say("Nothing to do: --vars.folds is 0.")
        with keeping_edits(s, [s.suspects]):
            s.suspects.unlink(missing_ok=True)
        return
    inputs = [s.parts, s.alone.model]  # the first model stands for all that the config names
    outputs = [s.checks, s.suspects, *[s.held_out] * s.summary.cross_validated]
    s.stamps.run(
        "check", lambda: _cross_validate(s), values=s.folds, inputs=inputs, outputs=outputs
    )
    if s.summary.refitted:
        results = Results(s)
        inputs = [s.part("all"), results.kept.model, s.checks]
        s.stamps.run("refit", lambda: _refit(s, results), inputs=inputs, outputs=[s.refitted])
        publish(s, s.refitted)


def _cross_validate(s: Settings) -> None:
    """For the score if there is no test file, the suspect labels and the learning curve."""
    scored = s.summary.cross_validated
    recipe = Recipe(read_config(s.config, interpolate=False))
    if scored and data.own_text(s):  # no fold may be pre-trained on the text that it holds out
        recipe = recipe.initialized(theta=None, clusters=None)
    n_folds = s.folds if scored else min(s.folds, _QUICK_FOLDS)
    whole = data.docs_in(s.part("all" if scored else "train"))
    docs = [piece.doc for piece in pieces_for(whole, n_folds)]
    if not can_fold(docs):
        write_record({}, s.checks)
        s.suspects.unlink(missing_ok=True)
        return
    folds = Folds(recipe if scored else replace(recipe, **QUICK), docs, n_folds, s.seed)
    audit, curve, evaluation = Audit(folds), LearningCurve(folds), Evaluation(s.target, len(folds))
    temperatures = []
    for fold in folds:
        audit.add(fold)
        curve.add(fold)
        temperatures.append(fold.tagger.crf.temperature)
        if scored:
            evaluation.add(fold.nlp, fold.tagger, fold.unseen)
    places = data.read_places(s)
    suspects = audit.records(lambda _, span: places.get(data.sentence_key(span, s.target)))
    with atomic(s.suspects) as draft:
        draft.write_text("".join(f"{json.dumps(record)}\n" for record in suspects))
    found: dict[str, Any] = {"curve": curve.result(), "suspects": suspects[:SUSPECTS_SHOWN]}
    if scored:
        scores = evaluation.scores()
        for part in filter(None, (scores, scores[PLAIN_TEXT], scores["compact"])):
            part["interval"] = for_all_labels(part["interval"], found["curve"], len(folds))
        found["scores"] = scores | {"folds": len(folds)}
        found["temperature"] = statistics.median(temperatures)
        pairs = (doc for eg in evaluation.examples[GOLD_TOKENS] for doc in (eg.x, eg.y))
        with atomic(s.held_out) as draft:
            DocBin(docs=pairs).to_disk(draft)
    write_record(found, s.checks)
    progress.say(f"Wrote {s.suspects}")


def _refit(s: Settings, results: Results) -> None:
    """Train the kept model's config again, with the dev part among its labels."""
    config = read_config(results.kept.config, interpolate=False)
    config["paths"]["train"] = str(s.part("all"))
    recipe, docs = Recipe(config), data.docs_in(s.part("all"))
    if results.is_taught:
        taught = data.docs_in(s.taught / TAUGHT)
        if s.teacher == SELF and s.summary.templated:
            # The first model never saw the dev part's templates, and would teach its errors there.
            teacher = Recipe(read_config(s.config, interpolate=False)).fit(docs)
            taught = [example.predicted for example in models.tagged(teacher, taught)]
        docs = [*taught, *docs * read_record(s.taught / RECORD)["gold_repeats"]]
        recipe = replace(recipe, epochs=STUDENT_EPOCHS)
    temperature = results.checks.get("temperature")
    if results.is_taught or temperature is None:
        temperature = tagger_of(util.load_model(results.kept.model)).crf.temperature
    progress.say("Training on all the labels")
    nlp = recipe.fit(docs)
    tagger_of(nlp).crf.temperature = temperature
    scores = util.load_meta(results.kept.model / "meta.json")["performance"]
    scored_on = "its dev part, before the model was trained on that too, or was compact"
    if results.folds:
        keys = {*scores, s.target.score}
        scores = {key: x for key, x in results.checks["scores"].items() if key in keys}
        bound = ", as a lower bound" * bool(results.lacking)
        scored_on = f"its labelled data, by cross-validation{bound}, before the model was compact"
    nlp.meta |= {"performance": scores, SCORED_ON: scored_on}
    save_model(s, nlp, s.refitted, results.is_taught)
