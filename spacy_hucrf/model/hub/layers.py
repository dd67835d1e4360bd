"""What a frozen transformer's middle layers make of each word of a passage."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...base.errors import HucrfError
from ...base.folders import digest_of
from ..spelling import normalise
from .model import HubModel
from .store import Store
from .windows import Windows

if TYPE_CHECKING:
    from .network import Network

_DEPTHS = (1 / 3, 1 / 2, 2 / 3, 5 / 6)
_VERSION = 1  # of what is kept. Saved models depend on all this file's arithmetic.
_LEVELS = 28  # for each factor of e
_running = threading.Lock()  # a transformer takes all the cores


class Passage(NamedTuple):
    """Words that are read together. spell: gives the words of some keys"""

    keys: np.ndarray
    spell: Callable[[list[int]], list[str]]


def chosen_layers(model: HubModel, given: Sequence[int] | None) -> list[int]:
    """By default, those from a third of the way up to five sixths."""
    config = model.read_json("config.json")
    names = "num_hidden_layers", "n_layers", "n_layer", "num_layers"
    depth = next((config[name] for name in names if isinstance(config.get(name), int)), 0)
    if depth < 1:
        raise HucrfError(
            f"The config.json of {model} does not count its layers. Choose an encoder such as "
            "hf:FacebookAI/roberta-base."
        )
    if given is None:
        return sorted({max(1, round(share * depth)) for share in _DEPTHS})
    if not given or not all(type(number) is int and 1 <= number <= depth for number in given):
        raise HucrfError(
            f"The encoder's `layers` must list numbers from 1 to {depth}, as {model} has so many, "
            f"not {given!r:.60}."
        )
    return sorted(set(given))


class Layers:
    """A row of bytes for each word. Torch is imported only for a passage that is not kept.

    fingerprint: of the model that the weights first came from
    """

    def __init__(self, model: HubModel, numbers: list[int], fingerprint: str) -> None:
        self.model, self.numbers, self.fingerprint = model, numbers, fingerprint
        self._store: Store | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Layers, (self.model, self.numbers, self.fingerprint)

    def keep(self, folder: Path | None) -> None:
        """From now on, compute each passage once. With no folder, that lasts for this process."""
        name = digest_of([_VERSION, self.fingerprint, self.numbers])[:16]
        if self._store is None:
            self._store = Store(folder / f"{name}.sqlite") if folder else _temporary_store(name)

    @cached_property
    def network(self) -> "Network":
        load = _shared_network if self._store else _shared_network.__wrapped__
        return load(self.model, tuple(self.numbers), self.fingerprint)

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.model)

    def save(self, folder: Path) -> None:
        """As a model's folder, less the layers that are not read."""
        with _running:
            self.network.save(folder)
        (folder / "tokenizer.json").write_text(self.windows.tokenizer, "utf-8")

    def rows(self, passages: Sequence[Passage]) -> np.ndarray:
        """Of int8, for all the passages' words. None of them may be empty."""
        keys = [hashlib.blake2b(x.keys.tobytes(), digest_size=16).digest() for x in passages]
        found = {key: self._store and self._store.get(key) for key in keys}
        if new := {key: x for key, x in zip(keys, passages, strict=True) if not found[key]}:
            with _running:
                computed = dict(zip(new, self._computed(list(new.values())), strict=True))
                found |= computed
                if self._store:
                    self._store.update(computed)
        joined = b"".join([found[key] for key in keys])  # type: ignore[misc]
        return np.frombuffer(joined, np.int8).reshape(sum(len(x.keys) for x in passages), -1)

    def _computed(self, passages: list[Passage]) -> list[bytes]:
        edges = np.cumsum([0, *(len(passage.keys) for passage in passages)]).tolist()
        windows = [
            window
            for passage, first in zip(passages, edges, strict=False)
            for window in self.windows.of(map(_usual, passage.spell(passage.keys.tolist())), first)
        ]
        rows = np.zeros((edges[-1], len(self.numbers), self.network.width), np.int8)
        for window, pieces in self.network.run(windows):
            sums = np.add.reduceat(pieces[: window.edges[-1]], window.edges[:-1])
            rows[window.words] = _as_bytes(sums.reshape(len(sums), *rows.shape[1:]))
        return [own.tobytes() for own in np.split(rows, edges[1:-1])]


def _usual(word: str) -> str:
    """Capitals fall into pieces that say little, so such a word is written as a name would be."""
    return normalise(word.capitalize() if word.isupper() else word) or " "


def _as_bytes(vectors: np.ndarray) -> np.ndarray:
    """Relative to each vector's typical value. A few values are huge, so the steps grow too."""
    if not np.isfinite(vectors).all():
        raise HucrfError("The transformer gives NaN or infinity. Download or save it again.")
    typical = np.sqrt(np.abs(vectors)).mean(axis=-1, keepdims=True) ** 2 + 1e-12
    return np.rint(_LEVELS * np.arcsinh(vectors / (2 * typical))).clip(-127, 127)


@lru_cache(maxsize=1)  # models that are trained one after another share it
def _shared_network(model: HubModel, numbers: tuple[int, ...], fingerprint: str) -> "Network":
    from .network import Network

    return Network(model, numbers)


@lru_cache(maxsize=1)  # and this
def _temporary_store(name: str) -> Store:
    return Store(None)
