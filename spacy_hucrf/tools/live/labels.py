"""The labels that a user has, and what has become of earlier ones."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...base.errors import HucrfError
from ...corpus.labelled.verdicts import is_names
from ...model.scheme import check_size

_LONGEST = 60


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    is_shown = name.replace("\u200c", "").replace("\u200d", "").isprintable()  # these join letters
    if not 0 < len(name) <= _LONGEST or not is_shown or name == "O":
        raise HucrfError(
            f"{name!r:.80} cannot be a label. Give 1 to {_LONGEST} visible characters, and not "
            "just O, which stands for no label."
        )
    return name


class Labels(NamedTuple):
    """former: for each name that has gone, its new one, or "" if the label was removed

    Rules, a model, the command line and another tab all go on using the old names.
    """

    names: tuple[str, ...] = ()
    former: Mapping[str, str] = {}

    @classmethod
    def from_record(cls, record: Any) -> "Labels":
        match record:
            case {"names": names, "former": dict(former)} if is_names(names):
                kept = {old: new for old, new in former.items() if new in (*names, "")}
                return cls(tuple(dict.fromkeys(names)), kept)
        return cls()

    def now(self, name: str) -> str:
        """The label that a name stands for, in any case, or ""."""
        if name in self.names:
            return name
        spelt = {old.casefold(): new for old, new in self.former.items()}
        return (spelt | {own.casefold(): own for own in self.names}).get(name.casefold(), "")

    def including(self, names: Iterable[str]) -> "Labels":
        """With those that it has never had."""
        known = {name.casefold() for name in (*self.names, *self.former)}
        new = {name.casefold(): name for name in names if name.casefold() not in known}
        check_size(len(self.names) + len(new), spans=True)
        return self._replace(names=(*self.names, *new.values()))

    def changed(self, old: str, new: str) -> "Labels":
        """Renamed or, where one of the names is "", added or removed."""
        if old and old not in self.names:
            raise HucrfError(f"There is no label {old!r:.80} any more.")
        if new and any(x != old and x.casefold() == new.casefold() for x in self.names):
            raise HucrfError(f"There is already a label {new!r}.")
        names = [new if name == old else name for name in self.names] if old else [*self.names, new]
        check_size(len(names := list(filter(None, names))), spans=True)
        former = {x: new if old and y == old else y for x, y in self.former.items()} | {old: new}
        gone = {x: y for x, y in former.items() if x and x.casefold() != new.casefold()}
        return Labels(tuple(names), gone)
