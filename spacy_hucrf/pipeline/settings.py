"""The component's settings, which can be read without spaCy. docs/component.md describes them."""

from collections.abc import Mapping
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
_OF_ENTITIES = "spans_key", "incorrect_spans_key", "annotated_labels", "intents"


def checked_target(settings: Mapping[str, Any]) -> Target:
    """Refuse settings that are out of range, or that do not go together."""
    target = target_named(settings["target"], "`target`")
    if isinstance(target, Entities):
        target = target.under(settings["spans_key"])
    elif any(map(settings.get, _OF_ENTITIES)):
        raise HucrfError(
            "`spans_key`, `incorrect_spans_key`, `annotated_labels` and `intents` need "
            'target = "ents" or "spans".'
        )
    if settings["annotated_labels"] == []:  # O would rule nothing out, and all become an entity
        raise HucrfError(
            "`annotated_labels` is empty. List the labels that the data marks, or set it to "
            "null for all of them."
        )
    whole(1, 256).check("`threads`", settings["threads"])
    number(0, 1).check("`intent_threshold`", settings["intent_threshold"])
    HIDDEN.check("`hidden`", settings["hidden"])
    TrainerSettings.from_config(settings["trainer"])
    return target
