"""Verbs that read raw text with a model: `tag` and `suggest`."""

import gc
from contextlib import nullcontext
from pathlib import Path

import typer

from ..base.checks import number, whole
from ..base.errors import HucrfError
from ._app import command
from ._options import (
    CODE,
    COLUMN,
    COMPONENT,
    EACH,
    ENCODING,
    INPUT_FORMAT,
    MODEL,
    SCHEDULER,
    SOURCES,
    SPLIT_LINES,
)

_OUT = typer.Argument(..., help="The file to write, or - for standard output.")
_FORMAT = typer.Option(
    "",
    "--format",
    help="jsonl, conll, docbin, csv, html, label-studio, doccano, prodigy or rasa. By default, "
    "from OUT's suffix.",
)


def _refuse_a_forgotten_output(sources: list[Path], out: Path) -> None:
    """Without an OUT, the last file of `texts/*.jsonl` would be taken for it."""
    alike = all((path.parent, path.suffix) == (out.parent, out.suffix) for path in sources)
    if len(sources) > 1 and alike and out.is_file():
        raise HucrfError(
            f"{out} exists, and may be the last of the input files. Name the output after them, "
            "or remove that file if it is an old output."
        )


@command("tag", uses_docs=False)
def tag_command(
    model: str = MODEL,
    sources: list[Path] = SOURCES,
    out: Path = _OUT,
    form: str = _FORMAT,
    column: list[str] = COLUMN,
    input_format: str = INPUT_FORMAT,
    encoding: str = ENCODING,
    each: str = EACH,
    split_lines: bool = SPLIT_LINES,
    confidence: bool = typer.Option(False, "--confidence", help="Give each result's probability."),
    threshold: float = typer.Option(0.0, help="Leave out results with a lower probability."),
    intent_threshold: float | None = typer.Option(
        None, help="Give no intent where the likeliest has a lower probability."
    ),
    workers: int = typer.Option(1, help="Local workers. 0 starts one a core."),
    scheduler: str = SCHEDULER,
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Tag text of any length, in order, for a program, a spreadsheet or an annotation tool."""
    from ..corpus.raw import Input
    from ..executor import open_executor
    from ..tools.bulk.forms import choose_form
    from ..tools.bulk.run import tag_files
    from ..tools.bulk.tagging import Tagging

    number(0, 1).check("--threshold", threshold)
    number(0, 1).check("--intent-threshold", intent_threshold or 0)
    _refuse_a_forgotten_output(sources, out)
    kind, source = choose_form(out, form), Input(sources, encoding, column, input_format, each)
    if scheduler:  # whose workers are in another folder
        model = str(Path(model).absolute()) if Path(model).exists() else model
        code = code and code.absolute()
    confidence = confidence or threshold > 0 or kind.needs_confidence
    tagging = Tagging(model, code, component, split_lines, confidence, threshold, intent_threshold)
    gc.freeze()  # or each collection would go through all that has been imported
    with open_executor(workers, scheduler) as executor:
        tag_files(tagging, source, out, kind, executor)


@command("suggest")
def suggest_command(
    model: str = typer.Argument(
        ..., help="A pipeline's folder or name. Before there is one: your rules, or none."
    ),
    sources: list[Path] = SOURCES,
    out: Path = _OUT,
    n: int = typer.Option(100, "--n", "-n", help="How many sentences to pick."),
    labelled: list[Path] = typer.Option(
        [], help="Labelled data to pass over, besides the model's own. May be repeated."
    ),
    form: str = _FORMAT,
    column: list[str] = COLUMN,
    input_format: str = INPUT_FORMAT,
    encoding: str = ENCODING,
    each: str = EACH,
    split_lines: bool = SPLIT_LINES,
    code: Path | None = CODE,
    component: str = COMPONENT,
    lang: str = typer.Option("en", help="The language of the text, if there is no model."),
) -> None:
    """Pick the sentences most worth labelling, best first, with the model's guesses."""
    from ..base import progress
    from ..corpus.labelled import read_labelled
    from ..corpus.raw import Input
    from ..tools.bulk.forms import choose_form
    from ..tools.bulk.run import output
    from ..tools.bulk.tagging import Tagging
    from ..tools.labelling.start import is_start, saved_untrained
    from ..tools.labelling.suggest import MAX_SUGGESTIONS, suggest, training_files

    whole(1, MAX_SUGGESTIONS).check("--n", n)
    _refuse_a_forgotten_output(sources, out)
    kind, source = choose_form(out, form), Input(sources, encoding, column, input_format, each)
    is_trained = not is_start(model)
    pipeline = nullcontext(model) if is_trained else saved_untrained(model, lang)
    with pipeline as name, output(out) as file:
        tagging = Tagging(name, code, component, split_lines, confidence=is_trained)
        loaded = tagging.pipeline()
        nlp, tagger = loaded.nlp, loaded.tagger
        if files := [*training_files(nlp), *labelled]:
            progress.say(f"Passing over what is labelled in {', '.join(map(str, files))}")
        elif is_trained and not tagger.rules:
            progress.say(
                "The model's training data was not found. To pass over it, give --labelled FILE."
            )
        docs = [x for path in files for x in read_labelled(path, tagger.target, nlp).docs]
        if not (found := suggest(tagging, source.records(), n, docs)):
            raise HucrfError(
                f"{source} holds no sentence to suggest: all is junk, too long or labelled "
                "already. Give more raw text."
            )
        written = kind.of(tagger, is_trained, found[0].fields)
        file.writelines(written.join([written.render(found, 1)]))
