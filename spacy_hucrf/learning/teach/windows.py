"""Sentences as a transformer's input: pieces of words, packed into windows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from spacy.tokens import Doc

from ...base import batches
from ...corpus.sentences import sentences
from ...model.features.subwords import Splitter

WINDOW = 128  # pieces that sentences are packed to
_LONGEST = 250  # pieces of a sentence; a longer one is cut
_WORD_PIECES = 12


class Window(NamedTuple):
    """`pieces[firsts[i]]` starts the token `tokens[i]`, counted through all the Docs."""

    pieces: list[int]
    firsts: list[int]
    tokens: list[int]


class Windows:
    def __init__(self, splitter: Splitter, config: dict[str, Any]) -> None:
        self._start, self._end = splitter.frame()
        self._pad = max(config.get("pad_token_id") or 0, 0)
        # RoBERTa's first two positions are taken.
        positions = config.get("max_position_embeddings") or config.get("n_positions") or 512
        self._longest = min(_LONGEST, positions - 2 - len(self._start) - len(self._end))

        @lru_cache(maxsize=200_000)
        def split(word: str) -> list[int]:
            return splitter.split(word)[: min(_WORD_PIECES, self._longest)]

        self._split = split

    def of_sentences(self, docs: list[Doc]) -> list[list[Window]]:
        """For each Doc, its sentences without special pieces. White space is left out."""
        results, offset = [], 0
        for doc in docs:
            own: list[Window] = []
            for sentence in sentences(doc):
                own.append(Window([], [], []))
                for token in sentence:
                    if not token.is_space and (pieces := self._split(token.text)):
                        if len(own[-1].pieces) + len(pieces) > self._longest:
                            own.append(Window([], [], []))
                        own[-1].firsts.append(len(own[-1].pieces))
                        own[-1].pieces.extend(pieces)
                        own[-1].tokens.append(offset + token.i)
            results.append([window for window in own if window.tokens])
            offset += len(doc)
        return results

    def packed(self, parts: Iterable[Window], size: int = WINDOW) -> Iterator[Window]:
        """Runs of sentences of up to `size` pieces, each closed by the model's separator."""
        window = Window(list(self._start), [], [])
        for part in parts:
            if window.tokens and len(window.pieces) + len(part.pieces) > min(size, self._longest):
                yield window
                window = Window(list(self._start), [], [])
            window.firsts.extend(first + len(window.pieces) for first in part.firsts)
            window.pieces.extend(part.pieces + self._end)
            window.tokens.extend(part.tokens)
        if window.tokens:
            yield window

    def logits(self, network: torch.nn.Module, batch: list[Window]) -> torch.Tensor:
        """A row for each token of the batch, from its first piece."""
        ids = torch.full((len(batch), max(len(window.pieces) for window in batch)), self._pad)
        mask = torch.zeros_like(ids)
        for row, window in enumerate(batch):
            ids[row, : len(window.pieces)] = torch.tensor(window.pieces)
            mask[row, : len(window.pieces)] = 1
        device = next(network.parameters()).device
        logits = network(input_ids=ids.to(device), attention_mask=mask.to(device)).logits
        return torch.cat([logits[row, window.firsts] for row, window in enumerate(batch)])


def batched(windows: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """Runs of windows with at least `size` pieces, but for the last."""
    return batches.batched(windows, lambda window: len(window.pieces), size)
