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
from ..kernels._parameters import CHAIN_PARTS, INPUT_PARTS
from ..kernels._rows import Block, FrozenRows
from ..kernels._table import Table
from ..kernels._vector import padded
from .features.featurizer import Featurizer, declare_features
from .features.templates import Template, parse_templates
from .features.words import WordTable, declare_word_table
from .hucrf import Hucrf
from .scheme import Scheme
from .settings import HIDDEN, TrainerSettings

# A file stacks the fixed parts into three matrices.
_STACKS = {"dense": INPUT_PARTS, "V": ("V",), "transitions": CHAIN_PARTS}
MATRICES = ("theta", *_STACKS)


def _dump_frozen(rows: FrozenRows) -> Arrays:
    return {"frozen/keys": rows.keys, "frozen/values": rows.values, "frozen/scales": rows.scales}


def _frozen_rows(file: Contents, width: int) -> None:
    n_rows = file.keys("frozen/keys", ANY)
    file.array("frozen/values", "i1", n_rows, width)
    file.array("frozen/scales", "f4", n_rows, within=SCALES)


def declare_model(file: Contents) -> None:
    labels = file.value("labels", lambda value: names(value) and len(value) > 0)
    K = Scheme(labels, file.value("spans", FLAG)).K
    file.value("spared", lambda value: names(value) and set(value) <= set(labels), default=[])
    H = padded(file.value("hidden", HIDDEN))
    file.value("seed", whole(0, 2**128))
    file.value("calibration.temperature", number(1e-3, 1e3), default=1.0)
    file.value("trainer.algorithm", text)
    TrainerSettings.from_config(file.meta["trainer"])
    _frozen_rows(file, H)
    shapes = {
        "theta": (file.keys("theta/keys", ANY), H),
        "dense": (1 + H + declare_features(file) + file.value("n_extra", whole(0)), H),
        "V": (K, H),
        "transitions": (K + 3, padded(K)),
    }
    for name, (n_rows, width) in shapes.items():
        file.array(f"{name}/values", "f4", n_rows, width, within=WEIGHTS)
        if f"{name}/squares" in file.arrays:
            sums = width if name == "transitions" else 1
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
        "calibration": {"temperature": model.temperature},
    } | ({"spared": sorted(model.spared)} if model.spared else {})
    arrays |= _dump_frozen(averaged.frozen) | {
        "theta/keys": averaged.table.keys(),
        "theta/values": averaged.theta.average(averaged.clock, size),
        "theta/squares": averaged.theta.squares[:size],
    }
    for stack, parts in _STACKS.items():
        blocks = [getattr(averaged, name) for name in parts]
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
    )
    model.temperature = meta.get("calibration", {}).get("temperature", 1.0)
    model.spared = set(meta.get("spared", ()))
    parameters = model.parameters
    parameters.table = Table(arrays["theta/keys"])
    parameters.theta = Block(arrays["theta/values"], arrays.get("theta/squares"))
    for stack, parts in _STACKS.items():
        blocks = [getattr(parameters, name) for name in parts]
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
