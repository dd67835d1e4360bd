"""What a model file and a θ file hold. docs/formats.md describes both."""

import dataclasses
from pathlib import Path

import numpy as np

from ..base import storage
from ..base.checks import FLAG, number, whole
from ..base.contents import (
    ANY,
    LARGEST,
    SCALES,
    WEIGHTS,
    Contents,
    Schema,
    mapping,
    names,
    text,
)
from ..base.errors import HucrfError
from ..base.storage import Arrays, Meta, section
from ..kernels._parameters import HEAD_PARTS, INPUT_PARTS, Parameters
from ..kernels._rows import Block, FrozenRows
from ..kernels._table import Table
from ..kernels._vector import padded
from .features.featurizer import Featurizer, declare_features
from .features.templates import Template, parse_templates
from .features.words import WordTable, declare_word_table
from .hucrf import Hucrf
from .nesting import MAX_LAYERS
from .predictor import Temperatures
from .scheme import Scheme
from .settings import HIDDEN, TrainerSettings

MATRICES = ("theta", "dense", "V", "transitions")  # of a model with one head
_TEMPERATURES = ("temperature", "intent_temperature")


def _prefixes(n_layers: int, has_intents: bool) -> list[str]:
    """Of each head's arrays."""
    return ["", *(f"layer{i}/" for i in range(1, n_layers)), *["intents/"] * has_intents]


def _stacks(parameters: Parameters) -> dict[str, list[Block]]:
    """A file stacks the blocks into one matrix for the inputs, and two for each head."""
    stacks = {"dense": [getattr(parameters, name) for name in INPUT_PARTS]}
    prefixes = _prefixes(len(parameters.chains), bool(parameters.intents))
    for prefix, head in zip(prefixes, parameters.heads, strict=True):
        V, *rest = (getattr(head, name) for name in HEAD_PARTS)
        stacks |= {f"{prefix}V": [V], f"{prefix}transitions": rest}
    return stacks


def _dump_frozen(rows: FrozenRows) -> Arrays:
    return {"frozen/keys": rows.keys, "frozen/values": rows.values, "frozen/scales": rows.scales}


def _frozen_rows(file: Contents, width: int) -> None:
    n_rows = file.keys("frozen/keys", ANY)
    file.array("frozen/values", "i1", n_rows, width)
    file.array("frozen/scales", "f4", n_rows, within=SCALES)


def declare_model(file: Contents) -> None:
    intents, spans = file.value("intents", names, default=[]), file.value("spans", FLAG)
    labels = file.value("labels", lambda value: names(value) and len(value + intents * spans) > 0)
    K, n_intents = Scheme(labels, spans).K, Scheme(intents, spans=False).K
    n_layers = file.value("layers", whole(1, MAX_LAYERS), default=1)
    file.value("spared", lambda value: names(value) and set(value) <= set(labels), default=[])
    H = padded(file.value("hidden", HIDDEN))
    file.value("seed", whole(0, 2**128))
    for name in _TEMPERATURES:
        file.value(f"calibration.{name}", number(1e-3, 1e3), default=1.0)
    file.value("trainer.algorithm", text)
    TrainerSettings.from_config(file.meta["trainer"])
    _frozen_rows(file, H)
    shapes = {
        "theta": (file.keys("theta/keys", ANY), H),
        "dense": (1 + H + declare_features(file) + file.value("n_extra", whole(0)), H),
    }
    for prefix in _prefixes(n_layers, bool(intents)):
        own, given = {"": (K, n_intents), "intents/": (n_intents, K)}.get(prefix, (K, K))
        shapes |= {f"{prefix}V": (own, H), f"{prefix}transitions": (own + 3 + given, padded(own))}
    for name, (n_rows, width) in shapes.items():
        file.array(f"{name}/values", "f4", n_rows, width, within=WEIGHTS)
        if f"{name}/squares" in file.arrays:
            sums = width if name.endswith("transitions") else 1
            file.array(f"{name}/squares", "f4", n_rows, sums, within=(0, LARGEST))


def dump_model(model: Hucrf) -> tuple[Meta, Arrays]:
    """The averaged weights, with AdaGrad's sums as an optional part for training on."""
    features, arrays = model.featurizer.dump()
    averaged, size = model.parameters.averaged(), model.parameters.table.size
    meta = {
        "features": features,
        "labels": model.scheme.labels,
        "spans": model.scheme.spans,
        "hidden": model.hidden,
        "n_extra": model.n_extra,
        "weight_type": "float32" if size else "int8",
        "trainer": dataclasses.asdict(model.settings),
        "seed": model.seed,
        "layers": model.n_layers,
        "intents": model.intents,
        "calibration": dict(zip(_TEMPERATURES, model.temperatures, strict=True)),
    } | ({"spared": sorted(model.spared)} if model.spared else {})
    arrays |= _dump_frozen(averaged.frozen) | {
        "theta/keys": averaged.table.keys(),
        "theta/values": averaged.theta.average(averaged.clock, size),
        "theta/squares": averaged.theta.squares[:size],
    }
    for stack, blocks in _stacks(averaged).items():
        arrays[f"{stack}/values"] = np.vstack([block.values for block in blocks])
        arrays[f"{stack}/squares"] = np.vstack([block.squares for block in blocks])
    return meta, arrays


def load_model(meta: Meta, arrays: Arrays) -> Hucrf:
    model = Hucrf(
        Featurizer.load(meta["features"], arrays),
        Scheme(meta["labels"], meta["spans"]),
        meta["hidden"],
        TrainerSettings(**meta["trainer"]),
        meta["seed"],
        FrozenRows(**section(arrays, "frozen")),
        meta["n_extra"],
        meta.get("layers", 1),
        meta.get("intents", ()),
    )
    calibration = meta.get("calibration", {})
    model.temperatures = Temperatures(*(calibration.get(name, 1.0) for name in _TEMPERATURES))
    model.spared = set(meta.get("spared", ()))
    parameters = model.parameters
    parameters.table = Table(arrays["theta/keys"])
    parameters.theta = Block(arrays["theta/values"], arrays.get("theta/squares"))
    for stack, blocks in _stacks(parameters).items():
        cuts = np.cumsum([block.n_rows for block in blocks[:-1]], dtype=int)
        for field in ("values", "squares"):
            if (stacked := arrays.get(f"{stack}/{field}")) is not None:
                for block, rows in zip(blocks, np.split(stacked, cuts), strict=True):
                    getattr(block, field)[:] = rows
    return model


def _theta(file: Contents) -> None:
    parse_templates(file.value("templates", names))
    file.value("patterns", mapping(text))
    _frozen_rows(file, padded(file.value("hidden", HIDDEN)))
    declare_word_table(file)


THETA = Schema("theta", _theta)


@dataclasses.dataclass
class Theta:
    """Pre-trained rows, with the templates that they belong to and the clusters behind them."""

    templates: list[Template]
    patterns: dict[str, str]
    hidden: int
    rows: FrozenRows
    words: WordTable | None

    def save(self, path: Path) -> None:
        meta = {
            "templates": [str(template) for template in self.templates],
            "patterns": self.patterns,
            "hidden": self.hidden,
            "weight_type": "int8",
        }
        words = {f"words/{k}": v for k, v in (self.words.arrays if self.words else {}).items()}
        storage.write(path, "theta", meta, _dump_frozen(self.rows) | words)

    @classmethod
    def read(
        cls, path: Path, templates: list[Template], patterns: dict[str, str], hidden: int
    ) -> "Theta":
        """Read θ for a tagger with these settings, or say how they conflict."""
        meta, arrays = THETA.read(path)
        cure = "Change the config, or run `hucrf pretrain` again with it."
        if meta["hidden"] != hidden:
            raise HucrfError(
                f"{path} has {meta['hidden']} hidden units, and the config has {hidden}. {cure}"
            )
        covered = parse_templates(meta["templates"])
        if strangers := [str(t) for t in covered if t not in templates]:
            raise HucrfError(
                f"{path} has templates that the config lacks: {', '.join(strangers)}. {cure}"
            )
        for name, pattern in meta["patterns"].items():
            if patterns.get(name, pattern) != pattern:
                raise HucrfError(f"{path} has another pattern '{name}' than the config. {cure}")
        words = section(arrays, "words")
        rows = FrozenRows(**section(arrays, "frozen"))
        return cls(covered, meta["patterns"], hidden, rows, WordTable(words) if words else None)
