"""`hucrf teach`"""

from pathlib import Path

import typer

from ..base.console import command_line
from ..learning.teach.settings import OWN_STUDENT, OWN_WORDS, SELF, WORDS
from ..learning.teach.settings import TeachSettings as Settings
from ..model.targets import target_named
from ._app import command
from ._options import CODE


@command("teach")
def teach_command(
    teacher: str = typer.Argument(
        ..., help="hf:MODEL, a spaCy pipeline, a file of annotated text, or self."
    ),
    train: Path = typer.Argument(..., help="Your labelled training data."),
    dev: Path = typer.Argument(..., help="Your dev data, which scores the teacher."),
    out: Path = typer.Argument(..., help="The folder to write, for `spacy train --paths.train`."),
    raw: list[Path] = typer.Option([], help="A file or folder of raw text. May be repeated."),
    test: Path | None = typer.Option(None, help="Your test data, only to keep its text out."),
    model: Path | None = typer.Option(
        None, help="A pipeline trained on TRAIN. Its doubts guide the choice of text."
    ),
    words: int = typer.Option(
        Settings.words,
        help=f"The most words that it labels. 0 is {WORDS:,}, or {OWN_WORDS:,} for self.",
    ),
    teacher_labels: str = typer.Option("", help="Its labels as yours: PERSON=PER,GPE=LOC."),
    target: str = typer.Option(Settings.target, help="ents, spans, tag, pos or morph."),
    lang: str = typer.Option(Settings.lang, help="The language whose spaCy tokenizer is used."),
    raw_encoding: str = typer.Option(Settings.encoding, help="The encoding of the raw text."),
    seed: int = typer.Option(Settings.seed, help="The seed of a teacher that is trained."),
    code: Path | None = CODE,
    force: bool = typer.Option(False, help="Start afresh, even if nothing has changed."),
) -> None:
    """Let a teacher label raw text, to train on with your own labels. A killed run resumes."""
    from ..base.progress import printable
    from ..base.stamps import Stamps
    from ..learning.teach.memory import memory_folder
    from ..learning.teach.run import Lesson
    from ..model.features.attributes import import_code
    from ..pipeline.settings import COMPONENT
    from ..tools.judge.scores import described

    import_code(code)
    settings = Settings(
        teacher, target_named(target), lang, words, teacher_labels, raw_encoding, seed
    )
    lesson = Lesson(settings, raw, train, dev, test, model)
    for note in lesson.names.notes():
        typer.echo(printable(note))
    record = lesson.write(out, Stamps(memory_folder(out), force))
    scored = lesson.names.scored
    typer.echo(f"The teacher's dev score: {described(record['dev_interval'], scored)}")
    flags = f"--paths.train {command_line(out)}"
    for name, value in OWN_STUDENT.items() if teacher == SELF else ():
        flags += f" --components.{COMPONENT}.trainer.{name} {value}"
    typer.echo(f"Train the student with `spacy train` and {flags}")
