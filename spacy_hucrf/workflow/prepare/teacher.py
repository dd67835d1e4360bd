"""Whether a run has a teacher, and what it is to teach."""

from dataclasses import replace
from pathlib import Path

from ...base import progress
from ...base.errors import HucrfError
from ...base.extras import require
from ...learning.teach.run import Lesson, NoText, Ruled
from ...learning.teach.settings import SELF, TeachSettings
from ...model.hub.model import PREFIX
from ..settings import Settings
from ..variables import AUTO, NO_TEACHER
from .data import FEW_TOKENS
from .rules import compiled_rules


def lesson(s: Settings) -> Lesson:
    settings = TeachSettings(
        s.teacher, s.target, s.lang, s.teacher_words, s.teacher_labels, s.raw_encoding, s.seed
    )
    train, dev = s.part("train") if s.summary.lengths else None, s.dev_part
    ruled = Ruled(compiled_rules(s), s.rule_list, s.ruled) if s.rules else None
    given = train, dev, s.test_part, s.alone.model, s.tokenizing, s.over_layers.model, ruled
    return Lesson(settings, s.raw_text, *given)


def with_teacher_checked(s: Settings, teaches_itself: bool, given: list[str]) -> Settings:
    """Settle `auto`, and refuse a teacher that cannot teach this data.

    given: the attributes that the tagger reads from the labelled data
    """
    chosen = s
    if s.teacher == AUTO:
        pays = s.raw and 0 < sum(s.summary.lengths) < FEW_TOKENS and teaches_itself
        chosen = replace(s, teacher=SELF if pays and not given else NO_TEACHER)
    elif s.teacher.startswith(PREFIX):
        require("teacher", s.teacher)
        from ...learning.teach.transformer import checked_model

        chosen = replace(s, trains_teacher=not checked_model(s.teacher).is_classifier)
    if not chosen.teaches:
        return chosen
    if given:
        raise HucrfError(
            f"The tagger reads {', '.join(given)} from your labelled data, and a teacher's text "
            f"has none. Pass --vars.teacher {NO_TEACHER}, or do without those features."
        )
    folder = Path(chosen.teacher).resolve()
    if any(folder.is_relative_to(own.resolve()) for own in (s.model, s.teacher_model, s.work)):
        raise HucrfError(
            f"The teacher {chosen.teacher} is an output of this run, which would replace it. Copy "
            "it elsewhere, or give this run another --vars.name."
        )
    try:
        notes = lesson(chosen).names.notes()
    except NoText:
        if s.teacher != AUTO:
            raise
        return replace(s, teacher=NO_TEACHER)
    if s.teacher == AUTO:
        notes.append(
            "With so few labels, the first model will also teach a second on the raw text. To do "
            f"without that, pass --vars.teacher {NO_TEACHER}."
        )
    for note in notes:
        progress.say(progress.printable(note))
    return chosen
