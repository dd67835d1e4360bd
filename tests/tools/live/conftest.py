from contextlib import contextmanager
from pathlib import Path

import labelling
import pytest

from spacy_hucrf.corpus.raw import Input
from spacy_hucrf.model.targets import Mark
from spacy_hucrf.tools.live.opening import Start, open_desk


class User:
    def __init__(self, desk):
        self.desk = desk

    @property
    def labels(self):
        return [label["name"] for label in self.desk.state()["labels"]]

    def wait(self):
        labelling.until(lambda: not self.desk.state()["busy"])
        assert not self.desk.state()["faults"]

    def next(self):
        return labelling.until(lambda: self.desk.next()["passage"])

    def answer(self, passage=None, marks=None):
        passage = passage or self.next()
        if marks is None:
            marks = [x for x in labelling.right_marks(passage["text"]) if x[2] in self.labels]
        given = passage["key"], [Mark(*x) for x in marks], self.labels, passage["version"]
        return passage | {"version": self.desk.answer(*given)}

    def search(self, words):
        return [self.desk.opened(key) for key in self.desk.found(words)["keys"]]

    def guesses(self, text):
        self.wait()
        return [(x["text"], x["label"]) for x in self.desk.tried(text)["marks"]]


@pytest.fixture
def opened(scratch):
    """Opens a desk on the toy text, or on another, and gives its user."""
    labelling.write_texts()

    @contextmanager
    def open_(source="texts.txt", answers="labels.jsonl", labels="PER,LOC,FOOD", **flags):
        source = source if isinstance(source, Input) else Input([Path(source)])
        with open_desk(Start(source, Path(answers), labels, **{"lang": "xx"} | flags)) as desk:
            yield User(desk)
            desk.stop()
            labelling.until(lambda: not desk.state()["busy"])

    return open_
