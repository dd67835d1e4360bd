"""A stand-in for a language's tokenizer whose package is not installed, or for none at all."""

from pathlib import Path
from typing import Any

import srsly
from spacy import util
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...base.errors import HucrfError

_MARK = "hucrf_not_tokenised"  # in a Doc's user data: why


class AbsentTokenizer(util.DummyTokenizer):
    """It lets a pipeline train on given tokens and tag them, and saves what the real one would.

    `nlp.evaluate` tokenises every text just to time it. So unless this is `strict`, it gives a Doc
    without tokens, and leaves the error to the tagger that is handed one.
    """

    strict = False

    def __init__(self, vocab: Vocab, settings: dict[str, Any], message: str) -> None:
        self.vocab, self.settings, self.message = vocab, settings, message

    def __call__(self, text: str) -> Doc:
        if self.strict:
            raise HucrfError(self.message)
        return Doc(self.vocab, user_data={_MARK: self.message})  # type: ignore[arg-type]

    def to_bytes(self, **_: Any) -> bytes:
        return util.to_bytes({"cfg": lambda: srsly.json_dumps(self.settings)}, [])  # type: ignore[dict-item,return-value]

    def to_disk(self, path: str | Path, **_: Any) -> None:
        util.to_disk(path, {"cfg": lambda file: srsly.write_json(file, self.settings)}, [])


def takes_text(nlp: Any) -> bool:
    return not isinstance(nlp.tokenizer, AbsentTokenizer)


def tokenised(doc: Doc) -> Doc:
    """The Doc, unless it is the stand-in's."""
    if _MARK in doc.user_data:
        raise HucrfError(doc.user_data[_MARK])
    return doc
