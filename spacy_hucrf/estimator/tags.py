"""Tags in the user's own scheme, to the chain's states and back."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..base.errors import HucrfError
from ..corpus.labelled.schemes import as_read, parse_tags, to_iob2
from ..model.scheme import Scheme

# scheme: the prefixes of an entity's first, only, inner and last token
_PREFIXES = {
    "io": "IIII",
    "iob1": "IIII",  # and B where an entity follows another of its label
    "iob2": "BBII",
    "bioes": "BSIE",
    "biluo": "BUIL",
    "bmes": "BSME",
}
_WELL_FORMED = 0.98  # the share of tags that must come back unchanged, for them to be entities
_UNSEEN = 1000.0  # what a state loses if the data never has its tag


class Tags:
    """Entity tags get BILUO states, which tag better. Any others get a state each."""

    def __init__(self, y: Sequence[Sequence[str]]) -> None:
        flat = list(chain.from_iterable(y))
        self.classes = sorted(set(flat))
        self.bounds = np.cumsum([0, *filter(None, map(len, y))]).astype(np.int32)
        self._after_own: dict[int, int] = {}  # in IOB1: by label, the class of its B
        if not self._read_entities(y, flat):
            self.scheme, self._after_own = Scheme(self.classes, spans=False), {}
            self._class_of = np.arange(len(self.classes))
            self.penalties = np.zeros(len(self.classes), np.float32)
            numbers = {tag: i for i, tag in enumerate(self.classes)}
            self.states = np.array([numbers[tag] for tag in flat])

    def _read_entities(self, y: Sequence[Sequence[str]], flat: list[str]) -> bool:
        source, sentences = as_read(tags for tags in y if len(tags))
        try:
            parts, iob = parse_tags(source, sentences), list(chain(*to_iob2(source, sentences)))
        except HucrfError:
            return False
        outside = set(self.classes) - parts.keys()
        is_plain = any(tag == label for tag, (_, label) in parts.items())
        if not parts or outside - {"O"} or (is_plain and not outside):
            return False
        self.scheme = scheme = Scheme(sorted({label for _, label in parts.values()}), spans=True)
        numbers = {label: i for i, label in enumerate(scheme.labels)}
        labels = np.array([numbers.get(tag[2:], -1) if tag else -1 for tag in iob])
        self.states = scheme.states(labels, np.array([str(tag)[0] == "B" for tag in iob]))

        spelled = {part: self.classes.index(tag) for tag, part in sorted(parts.items())}
        spelled["O", ""] = self.classes.index("O") if outside else -1
        name = source.report.scheme.lower()
        wanted = [
            ("O", "") if label < 0 else (_PREFIXES[name][role - 1], scheme.labels[label])
            for role, label in zip(scheme.role.tolist(), scheme.label_of.tolist(), strict=True)
        ]
        found = np.array([spelled.get(part, -1) for part in wanted])
        commonest = self.classes.index(Counter(flat).most_common(1)[0][0])
        self._class_of = np.where(found < 0, commonest, found)
        self.penalties = (_UNSEEN * (found < 0)).astype(np.float32)
        if name == "iob1":
            self._after_own = {numbers[x]: i for (prefix, x), i in spelled.items() if prefix == "B"}
        same = np.array(self.names(self.states, self.bounds), object) == np.array(flat, object)
        return bool(same.mean() >= _WELL_FORMED)

    def constrain(self, emissions: np.ndarray) -> None:
        emissions[:, : len(self.penalties)] -= self.penalties

    def names(self, path: np.ndarray, bounds: np.ndarray) -> list[str]:
        classes, labels = self._class_of[path], self.scheme.label_of[path]
        if self._after_own:
            follows = self.scheme.opens[path] & (labels == np.roll(labels, 1))
            follows[bounds[:-1]] = False
            for label, begin in self._after_own.items():
                classes[follows & (labels == label)] = begin
        return np.array(self.classes, object)[classes].tolist()

    def probabilities(self, marginals: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """(tokens, classes), from those of the states."""
        scheme = self.scheme
        result = marginals @ np.eye(len(self.classes))[self._class_of]
        for label, begin in self._after_own.items():
            # Taking what opens at a token to be independent of what closed before it.
            own = scheme.label_of == label
            before = np.roll(marginals, 1, axis=0)
            done = before[:, scheme.closes | (scheme.label_of < 0)].sum(axis=1)
            share = before[:, own & scheme.closes].sum(axis=1) / np.maximum(done, 1e-30)
            share[bounds[:-1]] = 0
            moved = share * marginals[:, own & scheme.opens].sum(axis=1)
            result[:, self._class_of[own.argmax()]] -= moved
            result[:, begin] += moved
        return result.clip(0, 1)
