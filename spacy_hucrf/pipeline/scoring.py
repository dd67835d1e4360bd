"""What a tagger is scored on, and a scorer of the user's own in place of the target's."""

import inspect
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable
from typing import Any

from spacy.training import Example

from ..model.intents import INTENT, Request
from ..model.targets import SCORED_LABELS, Entities, Target

INTENT_WEIGHTS: dict[str, float | None] = {"intent_acc": 1.0, "request_acc": 0.0}


def judgeable(example: Example, target: Target) -> Example:
    """Without the entities that its reference is not annotated for, which cannot be judged.

    spaCy's scorer of span groups knows nothing of unknown tokens, so those that touch one go too.
    """
    if not isinstance(target, Entities):
        return example
    gold, doc = example.reference, example.predicted
    marked = gold.user_data.get(SCORED_LABELS)
    unknown = target.unknown(gold).nonzero()[0].tolist() if target.key else ()
    if marked is None and not len(unknown):
        return example
    starts = [gold[i].idx for i in unknown]
    ends = [gold[i].idx + len(gold[i]) for i in unknown]
    doubtful = [
        run
        for run in target.runs(doc)
        if bisect_right(ends, run[0]) < bisect_left(starts, run[1])
        or (marked is not None and doc.vocab.strings[run[2]] not in marked)
    ]
    if doubtful:
        target.unmark(doc := doc.copy(), doubtful)
    return Example(doc, gold) if doubtful else example


def on_intents(example: Example, intents: Collection[str]) -> Example:
    """Without the `cats` that another component has set."""
    if not intents or len(example.predicted.cats) <= len(intents):
        return example
    others, copy = example.predicted.cats.keys() - intents, example.copy()
    for doc in (copy.predicted, copy.reference):
        doc.cats = {name: value for name, value in doc.cats.items() if name not in others}
    return copy


def intent_scores(examples: list[Example], slots: Target) -> dict[str, float | None]:
    """The shares of the labelled requests whose intent is right, and that are right as a whole."""
    found = {}
    for target in (INTENT, Request.of(slots)):
        pairs = ((target.marks(example.reference), example.predicted) for example in examples)
        right = [gold == target.marks(doc) for gold, doc in pairs if gold]
        found[target.score] = sum(right) / len(right) if right else None
    return found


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
