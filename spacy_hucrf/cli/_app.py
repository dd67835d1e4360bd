"""The `hucrf` command group, and what all its commands share."""

import functools
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from ..base import progress
from ..base.console import filtered, harmless, print_any_text
from ..base.errors import HucrfError
from ..base.inputs import protected
from ..base.stopping import on_signals

_OUTPUTS = "out", "output"

app = typer.Typer(
    help="Label text, train a tagger on it, and tag more.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _before_any_verb() -> None:
    print_any_text()


def typed_flags(context: typer.Context, names: Iterable[str]) -> dict[str, Any]:
    """Those of the named parameters that the user gave, so that they can override a config."""
    sources = {name: context.get_parameter_source(name) for name in names}
    return {name: context.params[name] for name, x in sources.items() if x and x.name != "DEFAULT"}


def command(
    name: str, *, hidden: bool = False, edits: str = "", uses_docs: bool = True
) -> Callable[[Callable[..., None]], Any]:
    """Register a verb. It shows progress, stops when told to, and turns errors into a message.

    It replaces its parameter `out` or `output`, and may write over no other path that it is given.
    edits: the parameter, if there is one, that names a folder whose files it changes in place
    uses_docs: if it may not, it is spared the import of what packs them
    """

    def register(function: Callable[..., None]) -> Any:
        @functools.wraps(function)
        def run(**given: Any) -> None:
            read = [value for key, value in given.items() if key not in (*_OUTPUTS, edits)]
            inputs = _paths(read, "/dev/stdin")
            outputs = _paths(map(given.get, _OUTPUTS), "/dev/stdout")
            try:
                with on_signals(), filtered(), progress.shown(), protected(inputs, outputs):
                    if uses_docs:
                        from ..base.packing import remember_packers

                        remember_packers()
                    function(**given)
            except (BrokenPipeError, typer.Exit):
                raise  # the reader has had enough, and typer ends quietly
            except (HucrfError, OSError) as error:
                typer.echo(harmless(f"Error: {error}"), err=True)
                raise typer.Exit(1) from None
            except Exception:
                sys.excepthook = _print_traceback
                raise

        return app.command(name, cls=_Verb, hidden=hidden)(run)

    return register


class _Verb(TyperCommand):
    """Refuses a repeated option that takes one value, of which Typer would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for option, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(f"{option.opts[0]} is given {times} times. It takes one value.")
        return super().parse_args(ctx, args)


def _paths(values: Iterable[Any], standard: str) -> list[Path]:
    """The paths among parameters. standard: what `-` stands for, as a shell may redirect it."""
    items = (x for value in values for x in (value if isinstance(value, list) else [value]))
    return [Path(standard) if x == Path("-") else x for x in items if isinstance(x, Path)]


def _print_traceback(*exception: Any) -> None:
    """A library's error may quote the user's text too."""
    sys.stderr.write(harmless("".join(traceback.format_exception(*exception))))
