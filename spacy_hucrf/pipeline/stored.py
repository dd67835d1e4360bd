"""A tagger's file: its model, with what the component adds. docs/formats.md describes it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..base.checks import one_of
from ..base.contents import Contents, Schema, mapping, names, require, text
from ..base.errors import HucrfError
from ..base.storage import Arrays, Meta, section
from ..model.files import declare_model, dump_model, load_model
from ..model.hucrf import Hucrf
from ..model.rules.matcher import Rules, declare_rules
from ..model.scheme import check_size, is_name
from ..model.targets import TARGETS, Target

if TYPE_CHECKING:
    from .encoder import Encoder

MODEL_FILE = "model.hucrf"


def _model(file: Contents) -> None:
    target = TARGETS[file.value("target", one_of(TARGETS))]
    labels = file.value("labels", names)
    check_size(len(labels), target.spans)
    for label in labels:
        require(is_name(label) and not target.fault(label), f"{label!r:.60} cannot be a label")
    file.value("credits", _credits, default=[])
    if file.arrays or "features" in file.meta:  # else it was saved before it was initialised
        declare_model(file)
        intents, nests = file.meta.get("intents", []), file.meta.get("layers", 1) > 1
        require(
            all(map(is_name, intents)) and target.spans >= bool(intents), "it has wrong intents"
        )
        require(
            (file.meta["spans"], nests) == (target.spans, target.nests),
            "its states do not fit its target",
        )
        if "rules" in file.meta:
            require(
                target.spans and {*declare_rules(file)} <= {*labels}, "it lacks its rules' labels"
            )
        if file.meta["n_extra"]:
            file.array("encoder", "u1", range(2**40))


def _credits(value: object) -> bool:
    return isinstance(value, list) and all(mapping(text)(x) and "use" in x for x in value)


MODEL = Schema("model", _model)


def dump(
    model: Hucrf,
    target: Target,
    encoder: "Encoder | None",
    rules: Rules | None,
    credits: Sequence[dict[str, str]],
) -> tuple[Meta, Arrays]:
    meta, arrays = dump_model(model)
    if encoder:
        arrays["encoder"] = encoder.dump()
    if rules:
        meta["rules"] = rules.meta
        arrays |= {f"rules/{name}": array for name, array in rules.arrays.items()}
    return meta | {"target": str(target)} | ({"credits": credits} if credits else {}), arrays


def check_fit(meta: Meta, arrays: Arrays, name: str, target: Target, has_encoder: bool) -> None:
    """Refuse a file that the config of the tagger `name` does not describe."""
    if meta["target"] != target:
        raise HucrfError(
            f"The model for '{name}' was trained with target = \"{meta['target']}\", and the "
            f'config says "{target}". Change the config.'
        )
    if arrays and ("encoder" in arrays) != has_encoder:
        raise HucrfError(
            f"The model for '{name}' was trained with{'out' * has_encoder} an `encoder`, and the "
            "config says otherwise. Use the config that it was trained with."
        )


def rules_in(meta: Meta, arrays: Arrays) -> Rules | None:
    return Rules(meta["rules"], section(arrays, "rules")) if "rules" in meta else None


def load(
    meta: Meta,
    arrays: Arrays,
    source: object,
    trainer: Mapping[str, Any],
    encoder: "Encoder | None",
) -> Hucrf:
    """The file governs, except for the `trainer` settings that the config spells out."""
    saved = meta["trainer"]
    meta["trainer"] = {**saved, **trainer, "algorithm": saved["algorithm"]}
    try:
        if encoder:
            encoder.load(arrays["encoder"])
        return load_model(meta, arrays)
    except HucrfError as error:
        raise HucrfError(f"{source} cannot be loaded. {error}") from None
