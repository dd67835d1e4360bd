"""`hucrf label`"""

from pathlib import Path

import typer

from ..base.extras import require
from ._app import command
from ._options import CODE, COLUMN, COMPONENT, EACH, ENCODING, INPUT_FORMAT, SOURCES, SPLIT_LINES


@command("label", edits="answers")
def label_command(
    sources: list[Path] = SOURCES,
    answers: Path = typer.Argument(
        ..., help="The JSONL file of your labels, new or to go on with."
    ),
    labels: str = typer.Option("", help="Labels to start with, as in PERSON,PRODUCT."),
    intents: str = typer.Option("", help="Intents to start with, of which a passage has one."),
    target: str = typer.Option(
        "auto", help="ents, or spans if marks may overlap. auto is spans if the answers' do."
    ),
    rules: Path | None = typer.Option(None, help="Terms and patterns, for the first guesses."),
    teacher: str = typer.Option("", help="hf:MODEL, an encoder that makes the guesses better."),
    model: str = typer.Option("", help="A trained pipeline to start from."),
    lang: str = typer.Option("en", help="The language of the text, if there is no --model."),
    port: int = typer.Option(0, min=0, max=65535, help="By default, any that is free."),
    browser: bool = typer.Option(True, help="Open the page, or only print its address."),
    column: list[str] = COLUMN,
    input_format: str = INPUT_FORMAT,
    encoding: str = ENCODING,
    each: str = EACH,
    split_lines: bool = SPLIT_LINES,
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Label text in your browser, with a model that learns from each answer."""
    require("label", "`hucrf label`")
    from ..corpus.raw import Input
    from ..page.serving import listening, serve
    from ..tools.live.opening import Start, open_desk

    source = Input(sources, encoding, column, input_format, each)
    given = labels, rules, teacher, model, lang, split_lines, code, component, intents, target
    start = Start(source, answers, *given)
    with listening(port) as socket, open_desk(start) as desk:
        serve(desk, socket, browser)
