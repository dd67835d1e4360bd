"""Calls a scorer of the user's own. Without one, the target gives spaCy's scores."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from spacy.training import Example


def call(
    scorer: Callable, examples: Iterable[Example], own: dict[str, Any], given: dict[str, Any]
) -> dict[str, Any]:
    """A user's scorer gets the `given` settings, and those of our `own` that it takes."""
    parameters = inspect.signature(scorer).parameters
    takes_any = any(x.kind is x.VAR_KEYWORD for x in parameters.values())
    taken = {
        name: x for name, x in own.items() if x is not None and (takes_any or name in parameters)
    }
    return scorer(examples, **taken | given)
