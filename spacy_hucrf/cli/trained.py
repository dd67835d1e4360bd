"""Verbs for a trained pipeline: `evaluate`, `compare`, `calibrate`, `package` and the like."""

from functools import partial
from pathlib import Path

import typer

from ..base.errors import HucrfError
from ..base.progress import printable, say
from ..base.records import write_record
from ..model.targets import ENTS
from ._app import command
from ._options import CODE, COMPONENT, MODEL

_FOLDER = typer.Argument(..., help="The folder of a trained pipeline, changed in place.")
_DATA = typer.Argument(..., help="Labelled data: a .spacy file, or any that `convert` reads.")


@command("evaluate")
def evaluate_command(
    model: str = MODEL,
    data: Path = _DATA,
    output: Path | None = typer.Option(None, help="A JSON file for all the scores."),
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Score a tagger on gold tokens, on plain text, and in its compact form."""
    from ..tools import models
    from ..tools.judge import scores

    nlp, tagger = models.load(model, code, component)
    docs = models.read_references(nlp, data, tagger.target)
    if not any(doc.cats or not tagger.target.unknown(doc).all() for doc in docs):
        raise HucrfError(
            f"{data} has no {tagger.target} labels to score on. If it has only a span group, give "
            "the output of `hucrf convert` on it."
        )
    found = scores.evaluate(nlp, tagger, docs)
    for line in scores.table(found, tagger.target, with_coverage=True):
        say(printable(line))
    if output:
        write_record(found, output)


@command("compare")
def compare_command(
    a: str = MODEL,
    b: str = typer.Argument(..., help="Another, which may be any spaCy pipeline."),
    data: Path = _DATA,
    plain_text: bool = typer.Option(False, "--plain-text", help="Tokenise afresh, as in use."),
    top: int = typer.Option(10, min=0, help="Sentences to show on which they differ."),
    output: Path | None = typer.Option(None, help="A JSON file for the scores and all those."),
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Tell whether one model really beats another on the same data, and where they differ."""
    from ..tools import models
    from ..tools.judge.compare import Comparisons, load_pair

    pipelines, target = load_pair(a, b, code, component)
    docs = models.read_references(pipelines[0], data, target)
    first, second = (models.tagged(nlp, docs, not plain_text) for nlp in pipelines)
    comparison = Comparisons(first, second, target)
    for line in comparison.lines([a, b], top):
        say(printable(line))
    if output:
        write_record(comparison.as_json(), output)


@command("calibrate", edits="model")
def calibrate_command(
    model: Path = _FOLDER,
    data: Path = _DATA,
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Fit a tagger's confidences to data that it was not trained on."""
    from ..tools import models

    if not model.is_dir():
        raise HucrfError(f"{model} is not a folder. Give one such as training/NAME/model-best.")
    nlp, tagger = models.load(model, code, component)
    models.calibrate(nlp, tagger, data)
    tagger.to_disk(model / tagger.name)


@command("package", edits="folder")
def package_command(
    model: str = MODEL,
    folder: Path = typer.Argument(..., help="The folder for the wheel."),
    name: str = typer.Option("tagger", help="The package will be LANG_hucrf_NAME."),
    version: str = typer.Option("0.1.0", help="The package's version."),
    bundle: bool = typer.Option(
        False, "--bundle", help="Add every wheel that it needs, for a machine with no network."
    ),
    data: Path | None = typer.Option(None, help="Labelled data to score it on, for its card."),
    code: Path | None = CODE,
) -> None:
    """Build an installable wheel of a pipeline, with its taggers made compact."""
    from ..tools import models
    from ..tools.shipping.metadata import taggers_of
    from ..tools.shipping.package import build_wheel
    from ..workflow.settings import check_release

    check_release(name, version, "--")
    nlp = models.load_pipeline(model, code)
    target = next((tagger.target for tagger in taggers_of(nlp).values()), ENTS)
    examples = models.examples_of(nlp, models.read_references(nlp, data, target)) if data else []
    scores = partial(nlp.evaluate, examples) if data else None
    scored_on = "the data given, with its own tokens" if data else ""
    build_wheel(nlp, folder, name, version, code, bundle=bundle, scores=scores, scored_on=scored_on)


@command("report")
def report_command(
    model: str = MODEL,
    data: Path = _DATA,
    output: Path = typer.Argument(..., help="The HTML file to write."),
    clusters: Path | None = typer.Option(None, help="The folder from `hucrf cluster`."),
    shards: Path | None = typer.Option(None, help="Its shards, for the senses' contexts."),
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Write an HTML page with scores by label, confusions and the worst errors."""
    from ..tools import models
    from ..tools.report.page import write_report

    nlp, tagger = models.load(model, code, component)
    if output.is_file() and output.suffix.lower() not in (".html", ".htm"):
        raise HucrfError(f"{output} is no report, so it is left alone. Name an .html file.")
    write_report(
        output,
        nlp,
        tagger.target,
        models.tagged(nlp, models.read_references(nlp, data, tagger.target)),
        data=data.name,
        title=model,
        clusters=clusters,
        shards=shards,
    )
    say(f"Wrote {output}")


@command("explain")
def explain_command(
    model: str = MODEL,
    text: str = typer.Argument(..., help="A sentence to tag."),
    top: int = typer.Option(5, min=1, help="Features to show for each word."),
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Show the features that moved each word's label most, against its runner-up."""
    from ..tools import models

    nlp, tagger = models.load(model, code, component)
    # The tagger sees what the components before it have set, and not its own labels.
    doc = nlp(text, disable=models.names_from(nlp, tagger))
    for word in tagger.explain(doc, top):
        say(printable(f"{word.text}: {word.label}, not {word.runner_up}"))
        for reason in word.reasons:
            say(printable(f"  {reason.effect:+7.2f}  {reason.template:<28} {reason.words}"))


@command("set-lexicon", edits="model")
def set_lexicon_command(
    model: Path = _FOLDER,
    name: str = typer.Argument(..., help="The NAME in its templates' lexicon:NAME."),
    entries: Path = typer.Argument(..., help="A file with an entry a line, or Rasa's data."),
    code: Path | None = CODE,
    component: str = COMPONENT,
) -> None:
    """Replace a lexicon of a trained tagger, without training it again."""
    from ..corpus.lexicons import read_entries
    from ..tools import models

    if not (model / "config.cfg").is_file():
        raise HucrfError(f"{model} is not a pipeline. Give one such as training/NAME/model-best.")
    texts = read_entries(entries, name)
    _, tagger = models.load(model, code, component)
    tagger.set_lexicon(name, texts)
    tagger.to_disk(model / tagger.name)
    say(f"The lexicon '{name}' of {model} now has the {len(texts):,} entries of {entries}")
