"""The component's settings, which can be read without spaCy. docs/component.md describes them."""

from typing import Any

from ..base.checks import number, whole
from ..base.errors import HucrfError
from ..model.settings import DEFAULT_HIDDEN, HIDDEN, TrainerSettings
from ..model.targets import Entities, Target, target_named

COMPONENT = "hucrf_tagger"  # its factory, and its name in the presets
DEFAULTS: dict[str, Any] = {
    "target": "ents",
    "templates": None,
    "patterns": {},
    "hidden": DEFAULT_HIDDEN,
    "trainer": {},
    "encoder": None,
    "update_encoder": True,
    "overwrite": False,
    "spans_key": None,
    "incorrect_spans_key": None,
    "annotated_labels": None,
    "confidence": False,
    "threads": 1,
    "scorer": None,
    "split_lines": False,
    "intents": False,
    "intent_threshold": 0.0,
}


def checked_target(
    name: str,
    spans_key: str | None,
    incorrect_spans_key: str | None,
    annotated_labels: list[str] | None,
    intents: bool,
) -> Target:
    target = target_named(name, "`target`")
    if isinstance(target, Entities):
        target = target.under(spans_key)
    elif spans_key or incorrect_spans_key or annotated_labels or intents:
        raise HucrfError(
            "`spans_key`, `incorrect_spans_key`, `annotated_labels` and `intents` need "
            'target = "ents" or "spans".'
        )
    if annotated_labels == []:  # O would rule nothing out, and all become an entity
        raise HucrfError(
            "`annotated_labels` is empty. List the labels that the data marks, or set it to "
            "null for all of them."
        )
    return target


def check_ranges(
    hidden: int, trainer: dict[str, Any], threads: int, intent_threshold: float
) -> None:
    whole(1, 256).check("`threads`", threads)
    number(0, 1).check("`intent_threshold`", intent_threshold)
    HIDDEN.check("`hidden`", hidden)
    TrainerSettings.from_config(trainer)
