"""The step `check`: a cross-validation, and then perhaps a last training on all the labels."""

import json
import random
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import DocBin

from ...base import progress
from ...base.batches import batched
from ...base.outputs import atomic
from ...base.records import write_record
from ...corpus.known import KnownText
from ...corpus.sentences import sentences
from ...learning.model_labels import gold_repeats
from ...learning.recipe import Recipe
from ...learning.teach.run import TAUGHT
from ...learning.teach.teacher import relabelled
from ...tools.judge.curve import LearningCurve, for_all_labels
from ...tools.judge.folds import Fold, Folds, can_fold, pieces_for
from ...tools.judge.scores import GOLD_TOKENS, PLAIN_TEXT, TEACHER, Evaluation
from ...tools.labelling.audit import Audit
from ..edits import keeping_edits
from ..prepare import data
from ..prepare.config import own_recipe, student_recipe, teacher_recipe
from ..results import FOLD_WORDS, Results
from ..settings import Settings
from .refitting import refit

SUSPECTS_SHOWN = 10
_QUICK_FOLDS = 3  # where the score is not cross-validated


def check(s: Settings) -> None:
    """Cross-validate. With few labels and no test file, then train on all the labels"""
    if not (s.folds and s.summary.lengths):
        progress.say(f"Nothing to do: {'there are no labels' if s.folds else '--vars.folds is 0'}.")
        with keeping_edits(s, [s.suspects]):
            s.suspects.unlink(missing_ok=True)
        return
    inputs = [s.parts, s.alone.model]  # the first model stands for all that the config names
    if s.trains_teacher:
        inputs += [s.over_layers.model, Results(s).kept.model]
    outputs = [s.checks, s.suspects, *[s.held_out] * s.summary.cross_validated]
    s.stamps.run(
        "check", lambda: _cross_validate(s), values=s.folds, inputs=inputs, outputs=outputs
    )
    if s.summary.refitted:
        refit(s)


def _cross_validate(s: Settings) -> None:
    """For the score if there is no test file, the suspect labels and the learning curve.

    A teacher that learns from the labels is the better judge of them, so the folds are its own.
    """
    scored = s.summary.cross_validated
    recipe = _for_folds(s, teacher_recipe(s) if s.trains_teacher else own_recipe(s))
    n_folds = s.folds if scored else min(s.folds, _QUICK_FOLDS)
    whole = data.docs_in(s.part("all" if scored else "train"))
    docs = [piece.doc for piece in pieces_for(whole, n_folds)]
    if not can_fold(docs):
        write_record({}, s.checks)
        s.suspects.unlink(missing_ok=True)
        return
    folds = Folds(recipe if scored else recipe.quick(), docs, n_folds, s.seed)
    audit, curve = Audit(folds), LearningCurve(folds)
    evaluation, of_teacher = Evaluation(s.target, len(folds)), Evaluation(s.target, len(folds))
    follower = _follower(s, folds) if scored and s.trains_teacher else None
    temperatures = defaultdict(list)
    for fold in folds:
        audit.add(fold)
        curve.add(fold)
        if s.trains_teacher:
            temperatures["teacher_temperatures"].append(fold.tagger.crf.temperatures)
        if follower:
            of_teacher.run(GOLD_TOKENS, fold.nlp, fold.unseen)
            fold = Fold.calibrated(follower(fold), fold.held_out, fold.docs, fold.train)
        temperatures["temperatures"].append(fold.tagger.crf.temperatures)
        if scored:
            evaluation.add(fold.nlp, fold.tagger, fold.unseen)
    found: dict[str, Any] = {"curve": curve.result(), "suspects": _write_suspects(s, audit)}
    if scored:
        scores = evaluation.scores() | ({TEACHER: of_teacher.part(GOLD_TOKENS)} if follower else {})
        for part in filter(None, [scores, *map(scores.get, (PLAIN_TEXT, "compact", TEACHER))]):
            part["interval"] = for_all_labels(part["interval"], found["curve"], len(folds))
        found["scores"] = scores | {"folds": len(folds)}
        found |= {name: np.median(own, axis=0).tolist() for name, own in temperatures.items()}
        pairs = (doc for eg in evaluation.examples[GOLD_TOKENS] for doc in (eg.x, eg.y))
        with atomic(s.held_out) as draft:
            DocBin(docs=pairs).to_disk(draft)
    write_record(found, s.checks)


def _for_folds(s: Settings, recipe: Recipe) -> Recipe:
    """No fold that is scored may be pre-trained on the text that it holds out."""
    leaks = s.summary.cross_validated and data.own_text(s)
    return recipe.initialized(theta=None, clusters=None) if leaks else recipe


def _follower(s: Settings, folds: Folds) -> Callable[[Fold], Language]:
    """For a fold of the teacher's, trains a model of the kind that is kept."""
    if not Results(s).is_taught:
        return lambda fold: folds.fit(fold.train, _for_folds(s, own_recipe(s)))
    taught, labelled = data.docs_in(s.taught / TAUGHT), KnownText(folds.docs)
    random.Random(0).shuffle(taught)
    others = (doc for doc in taught if not labelled.found_in(sentences(doc)).any())
    text, recipe = next(batched(others, len, FOLD_WORDS), []), _for_folds(s, student_recipe(s))

    def student(fold: Fold) -> Language:
        docs = relabelled(fold.nlp, text, fold.train) if text else []
        return folds.fit([*docs, *fold.train * gold_repeats(docs, fold.train)], recipe)

    return student


def _write_suspects(s: Settings, audit: Audit) -> list[dict[str, Any]]:
    """Returns the first few."""
    places = data.read_places(s)
    suspects = audit.records(lambda _, span: places.get(data.sentence_key(span, s.target)))
    with atomic(s.suspects) as draft:
        draft.write_text("".join(f"{json.dumps(record)}\n" for record in suspects))
    progress.say(f"Wrote {s.suspects}")
    return suspects[:SUSPECTS_SHOWN]
