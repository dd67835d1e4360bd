"""How well a model finds intents, and whole requests."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from spacy.training import Example

from ...learning.scores.tally import Tally
from ...model.intents import INTENT, Request, intent_of
from ...model.targets import Target

INTENTS = "intents"  # the key of these in a part's scores
_CONFUSIONS = 5  # that are shown


def measures(examples: Sequence[Example], slots: Target) -> list[Target]:
    """Those that the examples allow, if both the data and the model have intents."""
    if not any(intent_of(eg.reference) and intent_of(eg.predicted) for eg in examples):
        return []
    whole = Request.of(slots)
    has_slots = any(slots.marks(eg.reference) and whole.marks(eg.reference) for eg in examples)
    return [INTENT, *[whole] * has_slots]


def confusions(examples: Sequence[Example]) -> list[dict[str, Any]]:
    """The commonest first."""
    pairs = Counter((intent_of(eg.reference), intent_of(eg.predicted)) for eg in examples)
    wrong = ((pair, n) for pair, n in pairs.most_common() if pair[0] and pair[0] != pair[1])
    return [{"gold": gold, "predicted": said, "count": n} for (gold, said), n in wrong]


def intent_scores(examples: Sequence[Example], slots: Target, n_folds: int) -> dict[str, Any]:
    if not (targets := measures(examples, slots)):
        return {}
    found = {x: Tally(examples, x, n_folds).score()._asdict() for x in targets}
    intervals = {target.measure: interval for target, interval in found.items()}
    scores = {target.score: interval["value"] for target, interval in found.items()}
    return scores | {INTENTS: {"intervals": intervals, "confusions": confusions(examples)}}


def confusion_lines(found: Sequence[dict[str, Any]]) -> list[str]:
    listed = (f"  {x['gold']} taken for {x['predicted']}: {x['count']:,}" for x in found)
    return ["The commonest confusions of intents:", *listed][: 1 + _CONFUSIONS] if found else []
