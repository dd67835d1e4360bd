"""Words as a transformer's input: their pieces, in windows that it can take."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ...base.errors import HucrfError
from .model import HubModel
from .tokenizer import read_tokenizer

_LONGEST = 510  # pieces in a window, whatever the model allows
_WORD_PIECES = 12


class Window(NamedTuple):
    """The word numbered `words[i]` has the pieces from `edges[i]` to `edges[i + 1]`."""

    pieces: list[int]
    edges: list[int]
    words: list[int]


class Windows:
    def __init__(self, model: HubModel) -> None:
        config = model.read_json("config.json")
        n_embeddings = config.get("vocab_size")
        self.tokenizer, splitter = read_tokenizer(model, n_embeddings)
        self._start, self._end = splitter.frame()
        if n_embeddings and max(chain([0], self._start, self._end)) >= n_embeddings:
            raise HucrfError(
                f"{model} has no embedding for a special piece that its tokenizer puts around "
                "every text. Save the model and its own tokenizer to one folder."
            )
        # RoBERTa's first two positions are taken.
        positions = config.get("max_position_embeddings") or config.get("n_positions") or 512
        self._longest = min(_LONGEST, positions - 2) - len(self._end)

        @lru_cache(maxsize=200_000)
        def split(word: str) -> list[int]:
            most = min(_WORD_PIECES, self._longest - len(self._start))
            return [] if word.isspace() else splitter.split(word)[:most]

        self._split = split

    def of(self, words: Iterable[str], first: int = 0) -> list[Window]:
        """One window, unless the words overfill it. Those without pieces are left out.

        first: the number of the first word
        """
        windows: list[Window] = []
        for number, pieces in enumerate(map(self._split, words), first):
            if not pieces:
                continue
            if not windows or len(windows[-1].pieces) + len(pieces) > self._longest:
                windows.append(Window(list(self._start), [len(self._start)], []))
            windows[-1].pieces.extend(pieces)
            windows[-1].edges.append(len(windows[-1].pieces))
            windows[-1].words.append(number)
        return [window._replace(pieces=window.pieces + self._end) for window in windows]
