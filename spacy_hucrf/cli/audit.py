"""`hucrf audit`"""

from pathlib import Path

import typer

from ..base.checks import whole
from ..base.errors import HucrfError, advising
from ._app import command
from ._options import CODE, TARGET

_SHOWN = 5
_FLAGS = 'Flags other than --target and --lang go in one: --convert "encoding=cp1252 tag-column=2".'


@command("audit")
def audit_command(
    data: Path = typer.Argument(..., help="Labelled data, in any format that `convert` reads."),
    out: Path = typer.Argument(..., help="The JSONL file to write, or - for standard output."),
    target: str = TARGET,
    lang: str = typer.Option("en", help="The language, whose tokenizer splits untokenised text."),
    convert: str = typer.Option("", help='Flags of `convert`, as in "encoding=cp1252".'),
    also: list[Path] = typer.Option(
        [], help="More labelled data to learn from, which is not audited. May be repeated."
    ),
    theta: Path | None = typer.Option(None, help="A file from `hucrf pretrain`."),
    subwords: str = typer.Option("", "--subwords", "--vectors", help="Subword vectors: hf:MODEL."),
    encoder: str = typer.Option(
        "", help="hf:MODEL, whose frozen layers the models read: slower, and more accurate."
    ),
    preset: str = typer.Option("", help="ner, spans, pos, slots or a config file."),
    folds: int = typer.Option(5, help="The parts of the cross-validation."),
    repeats: int = typer.Option(3, min=1, max=20, help="Cross-validations. 1 is quickest."),
    seed: int = typer.Option(0, min=0, max=2**32 - 1, help="For the folds and the training."),
    code: Path | None = CODE,
) -> None:
    """List labelled sentences, most suspect first, to find slips in their labels."""
    import json

    from ..base import progress
    from ..corpus.labelled import read_labelled
    from ..corpus.labelled.options import parse_options
    from ..learning.recipe import Recipe
    from ..model.features.attributes import import_code
    from ..tools.bulk.run import output
    from ..tools.judge.folds import MAX_FOLDS
    from ..tools.labelling.audit import audit, where

    whole(2, MAX_FOLDS).check("--folds", folds)
    if out.is_file() and out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise HucrfError(
            f"{out} exists, and the list is JSONL. Give it a name that ends in .jsonl."
        )
    import_code(code)
    options = parse_options(convert, "--convert")
    with output(out) as file:
        with advising(_FLAGS):
            labelled = read_labelled(data, target, lang, options)
            more = [read_labelled(x, labelled.target, lang, options) for x in also]
        progress.say(str(labelled.report))
        recipe = Recipe.from_preset(
            preset, labelled.target, lang, seed, theta=theta, subwords=subwords
        )
        recipe = recipe.over_layers(encoder) if encoder else recipe
        records = audit(recipe, labelled, folds, repeats, [doc for x in more for doc in x.docs])
        file.writelines(f"{json.dumps(record)}\n".encode() for record in records)
        progress.say(f"The most suspect of {len(records):,} sentences:")
        for record in records[:_SHOWN]:
            progress.say(progress.printable(f"  {where(record)}: {record['reason']:.200}"))
