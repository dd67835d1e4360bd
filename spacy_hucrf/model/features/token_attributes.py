"""Attributes of a token, not of its word: what earlier components, or the data's columns, set."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...base.errors import HucrfError
from ...kernels._table import hash_strings

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

LINE_START, SPACE, EXTENSION = "line_start", "space", "_."
# name: the columns of a Doc that hold it. The first is 0 where it is unset; the last is its value.
_COLUMNS = {
    "tag": ["TAG"],
    "pos": ["POS"],
    "lemma": ["LEMMA"],
    "morph": ["MORPH"],
    "dep": ["DEP"],
    "ent_type": ["ENT_IOB", "ENT_TYPE"],
}
_USER_DATA = "._."  # how spaCy's keys of extension values begin


def is_annotation(name: str) -> bool:
    """Whether something must have set it."""
    return name in _COLUMNS or (name.startswith(EXTENSION) and name != EXTENSION)


def is_given(name: str) -> bool:
    """Whether it is read from the Doc."""
    return name == SPACE or is_annotation(name)


def is_computed(name: str) -> bool:
    """Whether it is an extension with a getter."""
    from spacy.tokens import Token

    extension = name.startswith(EXTENSION) and Token.get_extension(name.removeprefix(EXTENSION))
    return bool(extension and extension[2])


def is_token_attribute(name: str) -> bool:
    return name == LINE_START or name.startswith("lexicon:") or is_given(name)


def spell_from(docs: Sequence[Doc], keys: list[int]) -> list[str]:
    """The strings behind ORTH values, from whichever Doc's vocab has them."""
    if len(docs) == 1 or len({id(doc.vocab) for doc in docs}) == 1:
        return list(map(docs[0].vocab.strings.__getitem__, keys))
    # spaCy's stubs do not say that a store can be asked for a key.
    stores: Iterable[Any] = {id(doc.vocab): doc.vocab.strings for doc in docs}.values()
    return [next(strings[key] for strings in stores if key in strings) for key in keys]


def read_given(docs: Sequence[Doc], names: Sequence[str]) -> np.ndarray:
    """(tokens, names): a number for each value, the same in any process."""
    return np.column_stack([np.concatenate([_read(doc, name) for doc in docs]) for name in names])


def _read(doc: Doc, name: str) -> np.ndarray:
    if name == SPACE or len(doc) == 0:
        return doc.to_array("SPACY")
    if name in _COLUMNS:
        columns = doc.to_array(_COLUMNS[name]).reshape(len(doc), -1)  # type: ignore[arg-type]
        is_set, values = columns[:, 0], columns[:, -1]
    else:
        found = read_extension(doc, name)
        is_set = values = hash_strings([None if x is None else str(x) for x in found])
    if not is_set.any() and not doc.text.isspace():
        raise lacking(name, f"the Doc {doc[:8].text!r} has none")
    return values


def lacking(name: str, fault: str) -> HucrfError:
    cure = (
        "Set it first, or give the extension a default other than None."
        if name.startswith(EXTENSION)
        else "Put a component that sets it before the tagger, or set it yourself."
    )
    return HucrfError(
        f"The tagger's templates read token.{name}, and {fault}. {cure} In training, list that "
        "component in `annotating_components`. Attributes in the labelled data reach the tagger "
        "through spacy_hucrf.Corpus.v1 and `hucrf evaluate`, and not through spaCy's own reader."
    )


def read_extension(doc: Doc, name: str) -> list[Any]:
    """A DocBin brings an extension's values without registering it, so they are read even then."""
    from spacy.tokens import Token

    if Token.has_extension(own := name.removeprefix(EXTENSION)):
        return [token._.get(own) for token in doc]
    return stored_values(doc, name)


def stored_values(tokens: Doc | Span, name: str) -> list[Any]:
    data = tokens.doc.user_data
    return [data.get(_key(name, token)) for token in tokens]


def write_extension(doc: Doc, name: str, values: Iterable[Any]) -> None:
    for token, value in zip(doc, values, strict=True):
        if value is not None:
            doc.user_data[_key(name, token)] = value


def _key(name: str, token: Token) -> Any:
    return _USER_DATA, name.removeprefix(EXTENSION), token.idx, None


def stored_extensions(doc: Doc) -> list[str]:
    """The Token extensions that have values in the Doc's user data."""
    keys = (key for key in doc.user_data if isinstance(key, tuple) and len(key) == 4)
    of_tokens = (k[1] for k in keys if k[0] == _USER_DATA and k[2] is not None and k[3] is None)
    return [EXTENSION + name for name in dict.fromkeys(of_tokens)]


def copy_annotation(source: Doc, doc: Doc, names: Iterable[str]) -> Doc:
    """Give `doc` those attributes of `source`, which has the same tokens."""
    for name in names:
        if name in _COLUMNS:
            doc.from_array(_COLUMNS[name], source.to_array(_COLUMNS[name]))  # type: ignore[arg-type]
        else:
            write_extension(doc, name, stored_values(source, name))
    return doc


def unannotated(reference: Doc, keep: Iterable[str] = ()) -> Doc:
    """The same tokens and sentences, and nothing else but the attributes to `keep`."""
    words, spaces, starts = reference.to_array(["ORTH", "SPACY", "SENT_START"]).T
    doc = type(reference)(reference.vocab, words=words.tolist(), spaces=(spaces == 1).tolist())
    return copy_annotation(reference, doc.from_array(["SENT_START"], starts), keep)
