"""The end of the step `check`: the models that stand are trained again, on all the labels."""

from pathlib import Path
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.tokens import Doc

from ...base import progress
from ...learning.model_labels import gold_repeats
from ...learning.recipe import Recipe
from ...learning.teach.run import TAUGHT
from ...learning.teach.settings import SELF
from ...learning.teach.teacher import relabelled
from ...learning.training import tagger_of
from ...model.predictor import Temperatures
from ...tools.judge.scores import TEACHER
from ...tools.shipping.metadata import SCORED_ON
from ..prepare.config import own_recipe, student_recipe, teacher_recipe
from ..prepare.data import docs_in
from ..publish import publish
from ..results import Results
from ..settings import Settings
from .training import save_model


def refit(s: Settings) -> None:
    results = Results(s)
    inputs = [s.part("all"), results.kept.model, s.checks]
    outputs = [s.refitted, *[s.refitted_teacher] * s.trains_teacher]
    s.stamps.run("refit", lambda: _refit(s, results), inputs=inputs, outputs=outputs)
    if s.trains_teacher:
        publish(s, s.refitted_teacher, s.teacher_model)
    publish(s, s.refitted, s.model)


def _refit(s: Settings, results: Results) -> None:
    progress.say("Training on all the labels")
    docs, checks, teacher = docs_in(s.part("all")), results.checks, None
    if s.trains_teacher:
        teacher = _fit(s, teacher_recipe(s), docs)
        scores = checks.get("scores", {}).get(TEACHER)
        _inherit(teacher, s.over_layers.model, checks.get("teacher_temperatures"), scores)
        save_model(s, teacher, s.refitted_teacher, is_taught=False)
    elif results.is_taught and s.teacher == SELF and s.summary.templated:
        # The first model never saw the dev part's templates, and would teach its errors there.
        teacher = own_recipe(s).fit(docs)
    if results.is_taught:
        taught = docs_in(s.taught / TAUGHT)
        taught = relabelled(teacher, taught, docs) if teacher else taught
        docs = [*taught, *docs * gold_repeats(taught, docs)]
    nlp = _fit(s, student_recipe(s) if results.is_taught else own_recipe(s), docs)
    is_like_folds = s.trains_teacher or not results.is_taught
    temperatures = checks.get("temperatures") if is_like_folds else None
    _inherit(nlp, results.kept.model, temperatures, checks.get("scores"), bool(results.lacking))
    save_model(s, nlp, s.refitted, results.is_taught)


def _fit(s: Settings, recipe: Recipe, docs: list[Doc]) -> Language:
    recipe.config["paths"]["train"] = str(s.part("all"))
    return recipe.fit(docs)


def _inherit(
    nlp: Language,
    before: Path,
    temperatures: list[float] | None,
    of_folds: dict[str, Any] | None,
    is_bound: bool = False,
) -> None:
    """Give it the folds' temperatures and scores, or else those of the model that it replaces."""
    tagger = tagger_of(nlp)
    tagger.crf.temperatures = Temperatures(
        *temperatures or tagger_of(util.load_model(before)).crf.temperatures
    )
    scores = util.load_meta(before / "meta.json")["performance"]
    scored_on = "its dev part, before the model was trained on that too, or was compact"
    if of_folds:
        scores = {key: x for key, x in of_folds.items() if key in {*scores, tagger.target.score}}
        bound = ", as a lower bound" * is_bound
        scored_on = f"its labelled data, by cross-validation{bound}, before the model was compact"
    nlp.meta |= {"performance": scores, SCORED_ON: scored_on}
