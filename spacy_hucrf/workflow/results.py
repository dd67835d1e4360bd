"""What the steps of a run have found, and which of its models stands."""

import statistics
from functools import cached_property
from typing import Any

from spacy import util

from ..base.errors import HucrfError
from ..base.records import read_record
from ..learning.teach.run import RECORD
from ..model.intents import INTENT
from ..tools.judge.scores import described
from .layout import Training
from .prepare.data import own_text, scored_part
from .settings import Settings
from .variables import MINE, NO_TEACHER

NEAR_TIE = 0.002  # dev shows less of a student's gain than new text does
FOLD_WORDS = 100_000  # of the taught text, from which the student of each fold learns


class Results:
    """As they are when it is made.

    kept: the model alone, or the student
    unfitted: the last model that was not trained on the dev part
    checks: what the folds found, if that is of the present labels
    folds: their number, if the score is theirs
    """

    def __init__(self, s: Settings) -> None:
        self.settings, self.teaching = s, _teaching(s)
        self.is_taught = self.teaching is not None and self.teaching["kept"] == "student"
        self.kept = s.student if self.is_taught else s.alone
        self.unfitted = self.kept.model if s.summary.refitted else s.model
        is_checked = s.folds and s.stamps.has_read("check", s.parts)
        self.checks = read_record(s.checks) if is_checked else {}
        self.folds = self.checks.get("scores", {}).get("folds")

    @cached_property
    def lacking(self) -> list[str]:
        """What the last model learns from and the folds do not, so that their score is too low."""
        s, lacking = self.settings, []
        if self.is_taught and not s.trains_teacher:
            lacking.append("the teacher")
        elif self.is_taught and self.teaching and self.teaching["words"] > FOLD_WORDS:
            lacking.append(f"more than {FOLD_WORDS:,} of the teacher's words")
        return lacking + ["θ and clusters"] * bool(self.folds and s.method and own_text(s))

    @classmethod
    def final(cls, s: Settings, step: str) -> "Results":
        """Where `check` trains the last model, the scores are of that one, and of no other."""
        results, has_read = cls(s), s.stamps.has_read
        if s.summary.refitted and not (
            results.checks and has_read("refit", s.checks) and has_read("publish", s.refitted)
        ):
            raise HucrfError(
                f"The step `{step}` needs a model that is trained on all the labels. Run the step "
                "`check`, or `all`. To do without it, pass --vars.folds 0."
            )
        return results

    def method_of_scoring(self) -> str | None:
        if not (self.settings.dev_part or self.settings.test_part):
            return (
                "There is no labelled dev or test part, so there is no F1. To get one, label some "
                "sentences, and give them as --vars.test or --vars.train."
            )
        if not self.folds:
            return None
        said = (
            f"There is no test file, so the score is from {self.folds}-fold cross-validation, with "
            "copies and near copies held out together. The model was then trained on all the labels"
            f"{', the dev file included' * bool(self.settings.dev)}."
        )
        if lacking := " and ".join(self.lacking):
            said += f" The folds were trained without {lacking}, so their score is a lower bound."
        return said

    def scored_on(self) -> str:
        """For the model card."""
        s = self.settings
        data = "the labelled data" if s.corpus == MINE else f"the corpus {s.corpus}"
        if self.folds:
            bound = ", as a lower bound" * bool(self.lacking)
            return f"{data}, by {self.folds}-fold cross-validation before the last training{bound}"
        overlaps = scored_part(s, "test") != s.part("test")
        rest = ", less its overlap with the training part" * overlaps
        return f"the test part of {data}{rest}, with its own tokens"

    def teaching_told(self) -> tuple[dict[str, str], str] | None:
        """Each dev score by its title, and a sentence on which model was kept."""
        if not (found := self.teaching) or not self.settings.dev_part:
            return None
        titles = {
            "alone": "The model alone",
            "teacher": f"The teacher, {found['teacher']}",
            "student": f"The student, taught on {found['words']:,} words",
        }
        target = self.settings.scored
        scores = {titles[x]: described(own, target) for x, own in found["intervals"].items()}
        if "student" not in found["dev"]:
            return scores, "There is no student, since the teacher has no --vars.raw to label."
        summary = self.settings.summary
        dev = "dev" + ", by the mean of this F1 and the intents' accuracy" * bool(
            summary.intents and summary.labels
        )
        if not self.is_taught:
            return scores, f"Kept the model alone, which beats the student on {dev}."
        if found["dev"]["student"] > found["dev"]["alone"]:
            return scores, f"Kept the student, which beats the model alone on {dev}."
        margin = f"{100 * NEAR_TIE:g}"
        return scores, f"Kept the student: it is within {margin} on {dev}, and has seen more text."


def _teaching(s: Settings) -> dict[str, Any] | None:
    """The dev scores of the model alone, the teacher and the student, and which of ours is kept."""
    if s.teacher == NO_TEACHER:
        return None
    found = {"alone": _dev_score(s, s.alone)}
    record = read_record(s.taught / RECORD) if s.teaches else {}
    if s.trains_teacher:
        found["teacher"] = _dev_score(s, s.over_layers)
    else:
        found["teacher"] = record.get("dev_score"), record.get("dev_interval")
    if s.teaches:
        found["student"] = _dev_score(s, s.student, is_there=bool(record))
    dev = {role: score for role, (score, _) in found.items()}
    is_worse = s.teaches and s.dev_part and dev["student"] < dev["alone"] - NEAR_TIE
    return {
        "teacher": record.get("teacher", s.teacher),
        "words": record.get("words", 0),
        "dev": dev,
        "intervals": {role: interval for role, (_, interval) in found.items()},
        "kept": "student" if s.teaches and not is_worse else "alone",
    }


def _dev_score(s: Settings, files: Training, is_there: bool = True) -> tuple[Any, Any]:
    """The mean of the labels' and the intents', and the interval of the main one."""
    if not (is_there and (files.model / "meta.json").is_file()):
        raise HucrfError(f"{files.model} is missing. Run the step `teach`, or `all`.")
    meta = util.load_meta(files.model / "meta.json")
    if not s.dev_part:
        return None, meta.get("dev_interval")
    targets = {s.scored, *[INTENT] * bool(s.summary.intents)}
    found = (meta["performance"].get(target.score) or 0.0 for target in targets)
    return statistics.mean(found), meta.get("dev_interval")
