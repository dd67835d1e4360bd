"""The passages that are next in line, each with its guesses ready, so that no answer waits."""

import threading
from collections import deque

from .finder import Finder
from .learner import Guess, Model
from .texts import Excerpt
from .worker import Worker

DRAWN = "drawn"  # in a source: that the passage was drawn at random
_ONE_IN = 5  # passages is
_AHEAD = 8  # passages of each kind


class Stream:
    """chooser: the model whose doubts count. guesser: the one whose marks are shown"""

    def __init__(self, finder: Finder, first: Model) -> None:
        self._finder, self.chooser, self.guesser = finder, first, first
        self._chosen, self._drawn = deque[Excerpt](), deque[Excerpt]()
        self._guesses: dict[str, Guess] = {}
        self._guessing, self._n_given = threading.Lock(), 0
        self.is_spent = False
        self.worker = Worker(self._fill)

    def next(self) -> Excerpt | None:
        """None if all is done, or if the worker has yet to find more."""
        is_draw = self._n_given % _ONE_IN == _ONE_IN - 1
        if min(len(self._chosen), len(self._drawn)) <= _AHEAD // 4 and not self.is_spent:
            self.worker.wake()
        for line in [self._drawn, self._chosen] if is_draw else [self._chosen, self._drawn]:
            while line:
                if not self._finder.is_done(passage := line.popleft()):
                    self._n_given += 1
                    return passage
        return None

    def guesses(self, text: str) -> Guess:
        ready = self._guesses.get(text)
        return self.guesser.guesses([text])[0] if ready is None else ready

    def guess_with(self, model: Model) -> None:
        with self._guessing:
            self._guesses = _guesses(model, [*self._chosen.copy(), *self._drawn.copy()])
            self.guesser = model

    def _fill(self) -> None:
        chosen, drawn = self._finder.doubted(self.chooser, _AHEAD), []
        if len(self._drawn) <= _AHEAD // 2:
            found = self._finder.drawn(_AHEAD)
            drawn = [x._replace(source=x.source | {DRAWN: True}) for x in found]
            self.is_spent = not (chosen or drawn)
        with self._guessing:
            self._guesses |= _guesses(self.guesser, [*chosen, *drawn])
            self._chosen = deque(chosen)
            self._drawn.extend(drawn)


def _guesses(model: Model, passages: list[Excerpt]) -> dict[str, Guess]:
    texts = [passage.text for passage in passages]
    return dict(zip(texts, model.guesses(texts), strict=True))
