"""`hucrf tokenize`"""

from pathlib import Path

import typer

from ._app import command
from ._options import SCHEDULER, WORKERS


@command("tokenize")
def tokenize_command(
    sources: list[Path] = typer.Argument(
        ..., help="Plain, gzip, JSONL, CSV, e-mail or .spacy files, or folders of them."
    ),
    out: Path = typer.Argument(..., help="The folder of shards to write."),
    lang: str = typer.Option("", help="A spaCy language code. By default the config's, or en."),
    config: Path | None = typer.Option(None, help="A training config, for its own tokenizer."),
    code: Path | None = typer.Option(None, help="A Python file that the config needs."),
    encoding: str = typer.Option(
        "utf-8", "--encoding", "--raw-encoding", help="The encoding of the text files."
    ),
    column: list[str] = typer.Option(
        [], help="The CSV column or JSON key that holds the text. May be repeated."
    ),
    max_tokens: int = typer.Option(0, help="Stop after this many tokens. 0 reads everything."),
    workers: int = WORKERS,
    scheduler: str = SCHEDULER,
) -> None:
    """Turn raw text into shards of word ids, for `cluster` and `pretrain`."""
    from ..corpus.language import Tokenizing
    from ..corpus.tokenize import tokenize
    from ..executor import open_executor

    tokenizing = Tokenizing.of(config, lang, code) if config else Tokenizing(lang or "en")
    with open_executor(workers, scheduler) as executor:
        shards = tokenize(
            sources,
            out,
            tokenizing,
            encoding=encoding,
            columns=column,
            max_tokens=max_tokens,
            executor=executor,
        )
    typer.echo(
        f"Wrote {shards.n_tokens:,} tokens of {len(shards.counts) - 1:,} word types "
        f"in {len(shards)} shard(s) to {out}"
    )
