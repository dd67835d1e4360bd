"""A vector for any word: the mean of its pieces' rows in a transformer's reduced embeddings."""

import zlib
from itertools import chain
from typing import Any

import numpy as np

from ...base.contents import SCALES, SOME, Contents
from ...base.errors import HucrfError
from ...base.storage import Arrays
from ...kernels._rows import sum_runs
from ._spelling import MAX_CHARACTERS

DEFAULT_TEMPLATE = "subword_vector[-2,-1,0,1,2]"
REQUIREMENT = "tokenizers>=0.20,<2"  # of a model that has subword vectors
_MAX_JSON_BYTES = 1 << 28
_CURE = "Restore the model from a copy, or train it again."


class Splitter:
    """Words to the ids of their pieces, with any version of the library tokenizers.

    `text` is a `tokenizer.json`. If it is faulty, that is a ValueError.
    """

    def __init__(self, text: str) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError:
            raise HucrfError(
                "Subword vectors need the library tokenizers. Install it with "
                f'`pip install "{REQUIREMENT}"`.'
            ) from None
        try:
            tokenizer: Any = Tokenizer.from_str(text)
            if hasattr(tokenizer, "compile"):  # from version 1
                tokenizer.padding = tokenizer.truncation = None
                tokenizer = tokenizer.compile()
            else:
                tokenizer.no_padding()
                tokenizer.no_truncation()
            tokenizer.encode(" a\U0010fffd")  # fails if it has no piece for the unknown
            last = max(tokenizer.get_vocab().values())
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in the library is no Exception
            raise ValueError(str(error)) from None
        self._tokenizer = tokenizer
        self.n_pieces: int = last + 1

    def split(self, word: str) -> list[int]:
        """As it would be in mid-sentence."""
        return self._tokenizer.encode(" " + word[:MAX_CHARACTERS], add_special_tokens=False).ids

    def frame(self) -> tuple[list[int], list[int]]:
        """The special pieces before a text, and those after it."""
        word, framed = self.split("a"), self._tokenizer.encode(" a").ids
        start = next(i for i in range(len(framed) + 1) if framed[i : i + len(word)] == word)
        return framed[:start], framed[start + len(word) :]


def declare_subword_table(file: Contents) -> int:
    """Optional. Returns the width of its vectors, or 0. `SubwordTable` checks the tokenizer."""
    if not file.has("subwords"):
        return 0
    file.array("subwords/tokenizer", "u1", SOME)
    n_pieces, width = file.array("subwords/values", "i1", SOME, range(16, 2**20, 16)).shape
    file.array("subwords/scales", "f4", n_pieces, within=SCALES)
    return width


class SubwordTable:
    """arrays: `tokenizer`, its compressed JSON; for each piece, int8 `values` and their `scales`"""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.width: int = arrays["values"].shape[1]
        try:
            unpacker = zlib.decompressobj()
            text = unpacker.decompress(arrays["tokenizer"].tobytes(), _MAX_JSON_BYTES)
            if not unpacker.eof or unpacker.unused_data:
                raise ValueError("it does not end where it should")
            self._splitter = Splitter(text.decode())
        except (ValueError, zlib.error) as error:
            raise HucrfError(f"The subword tokenizer is damaged: {error}. {_CURE}") from None
        if self._splitter.n_pieces > len(arrays["values"]):
            raise HucrfError(
                f"The subword table is damaged: it has {len(arrays['values']):,} rows, and its "
                f"tokenizer {self._splitter.n_pieces:,} pieces. {_CURE}"
            )

    @classmethod
    def build(cls, tokenizer_json: str, rows: np.ndarray) -> "SubwordTable":
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 16)))  # for the vector unit
        scales = (np.abs(rows).max(axis=1) / 127).astype(np.float32)
        return cls(
            {
                "tokenizer": np.frombuffer(zlib.compress(tokenizer_json.encode()), np.uint8),
                "values": np.rint(rows / np.maximum(scales, 1e-30)[:, None]).astype(np.int8),
                "scales": scales,
            }
        )

    def fill(self, texts: list[str], out: np.ndarray) -> None:
        """Write each word's vector, of unit length, to a row of `out`.

        A word is split as it would be in mid-sentence, and one in capitals as a name would be.
        """
        # One at a time, since a batch would be handed to other threads at more cost than gain.
        pieces = [self._splitter.split(x.capitalize() if x.isupper() else x) for x in texts]
        lengths = np.fromiter(map(len, pieces), np.int32)
        ids = np.fromiter(chain.from_iterable(pieces), np.int32)
        sum_runs(self.arrays["values"], self.arrays["scales"], ids, lengths, out)
