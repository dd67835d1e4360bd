"""What a model file and a θ file hold. docs/formats.md describes both."""

import dataclasses
from pathlib import Path

import numpy as np

from .. import layouts, storage
from .._parameters import CHAIN_PARTS, INPUT_PARTS
from .._rows import Block, FrozenRows
from .._table import Table
from ..errors import HucrfError
from ..features.featurizer import Featurizer
from ..features.templates import Template, parse_templates
from ..features.words import WordTable
from ..storage import Arrays, Meta, section
from .hucrf import Hucrf
from .scheme import Scheme
from .settings import TrainerSettings

# A file stacks the fixed parts into three matrices.
_STACKS = {"dense": INPUT_PARTS, "V": ("V",), "transitions": CHAIN_PARTS}
MATRICES = ("theta", *_STACKS)


def _dump_frozen(rows: FrozenRows) -> Arrays:
    return {"frozen/keys": rows.keys, "frozen/values": rows.values, "frozen/scales": rows.scales}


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
    }
    arrays |= _dump_frozen(averaged.frozen) | {
        "theta/keys": averaged.table.keys(),
        "theta/values": averaged.theta.average(averaged.clock, size),
        "theta/squares": averaged.theta.squares[:size],
    }
    for stack, names in _STACKS.items():
        blocks = [getattr(averaged, name) for name in names]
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
    parameters = model.parameters
    parameters.table = Table(arrays["theta/keys"])
    parameters.theta = Block(arrays["theta/values"], arrays.get("theta/squares"))
    for stack, names in _STACKS.items():
        blocks = [getattr(parameters, name) for name in names]
        cuts = np.cumsum([block.n_rows for block in blocks[:-1]], dtype=int)
        for field in ("values", "squares"):
            if (stacked := arrays.get(f"{stack}/{field}")) is not None:
                for block, rows in zip(blocks, np.split(stacked, cuts), strict=True):
                    getattr(block, field)[:] = rows
    return model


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
        meta, arrays = layouts.THETA.read(path)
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
