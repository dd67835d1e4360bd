"""What a tagger is scored on, and a scorer of the user's own in place of the target's."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from spacy.training import Example

from ..model.targets import SCORED_LABELS


def on_marked_labels(example: Example) -> Example:
    """Without the entities that its reference is not annotated for, which cannot be judged."""
    marked, doc = example.reference.user_data.get(SCORED_LABELS), example.predicted
    if marked is None or all(ent.label_ in marked for ent in doc.ents):
        return example
    doc = doc.copy()
    doc.set_ents([ent for ent in doc.ents if ent.label_ in marked])
    return Example(doc, example.reference)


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
