"""What every teacher has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from spacy.tokens import Doc

from ...model.targets import Target
from .labels import Tags


class Teacher(ABC):
    name: str
    target: Target
    labels: set[str]
    classes: Sequence[str] = ()  # a token classifier's tags, which it says in place of IOB2
    fingerprint: str  # changes whenever its labels might
    credit: dict[str, str] | None = None  # for the student's metadata
    docs: list[Doc] | None = None  # its own text, in place of the raw text
    learns_from_doubt = True  # whether to ask it what the first model is least sure of

    def prepare(self, folder: Path) -> None:  # noqa: B027
        """Do what takes long, once before the first `label`. `folder` is kept between runs."""

    @abstractmethod
    def label(self, docs: list[Doc]) -> list[Tags]:
        """A label for each token, in the teacher's own names."""

    def on_dev(self, dev: list[Doc], label: Callable[[list[Doc]], list[Tags]]) -> list[Tags] | None:
        """Its labels for the dev part, if it can give them. `label` is ours, with a memory."""
        return label(dev)
