"""A Hugging Face model as a teacher: a token classifier, or a tagger over an encoder's layers."""

from itertools import accumulate
from pathlib import Path

import numpy as np
from spacy import util
from spacy.tokens import Doc

from ...base import folders, progress
from ...corpus.labelled.report import label_counts
from ...corpus.sentences import sentences
from ...model.hub.layers import chosen_layers
from ...model.hub.model import HubModel, find_model
from ...model.hub.network import Network, checked_config
from ...model.hub.windows import Windows
from ...model.intents import intent_counts
from ...model.targets import Target
from ..recipe import Recipe
from ..training import tagger_of
from .labels import GAP, parts_of
from .said import Said
from .settings import TeachSettings
from .teacher import Teacher, run_pipeline


def checked_model(name: str) -> HubModel:
    """Refuses it for all that can be seen without loading it."""
    model = find_model(name, "teacher")
    checked_config(model)
    Windows(model)
    if not model.is_classifier:
        chosen_layers(model, None)
    return model


class ClassifierTeacher(Teacher):
    """It reads a sentence at a time, as such models are trained to."""

    def __init__(self, model: HubModel, target: Target) -> None:
        self.name, self.target, self.credit = str(model), target, model.credit
        self._model, self._windows = model, Windows(model)
        names = checked_config(model).id2label
        self.classes = [str(names[i]) for i in range(len(names))]
        found = {label for _, label in parts_of(self.classes).values()}
        self.labels = found if target.spans else set(self.classes)
        self.fingerprint = folders.digest_of([model.fingerprint, self._windows.tokenizer, target])

    def prepare(self, folder: Path) -> None:
        self._network = Network(self._model)

    def label(self, docs: list[Doc]) -> list[Said]:
        ends = list(accumulate(map(len, docs)))
        windows = [
            window
            for doc, end in zip(docs, ends, strict=True)
            for span in sentences(doc)
            for window in self._windows.of((x.text for x in span), end - len(doc) + span.start)
        ]
        tags = np.full(ends[-1], GAP if self.target.spans else None, object)
        classes = np.array(self.classes, object)
        for window, scores in self._network.run(windows):  # a word's class is its first piece's
            tags[window.words] = classes[scores[window.edges[:-1]].argmax(axis=1)]
        return [Said(own.tolist()) for own in np.split(tags, ends[:-1])]


class LayersTeacher(Teacher):
    """trained: its pipeline, which need not exist until it is asked to label. By default, one is
    trained on `train`.
    """

    is_ours = True

    def __init__(
        self, model: HubModel, train: list[Doc], settings: TeachSettings, trained: Path | None
    ) -> None:
        self.name, self.target, self.credit = str(model), settings.target, model.credit
        self._train, self._settings, self._trained = train, settings, trained
        self.labels, self.intents = set(label_counts(train, self.target)), intent_counts(train)
        gold = [Said.of(doc, self.target) for doc in train]
        lesson = [settings.seed, settings.lang, gold, [doc.text for doc in train]]
        own = trained.exists() and folders.digest(trained) if trained else lesson
        self.fingerprint = folders.digest_of([model.fingerprint, self.target, own])

    def prepare(self, folder: Path) -> None:
        if self._trained:
            self._nlp = util.load_model(self._trained)
        else:
            progress.say(f"Training a tagger over the layers of {self.name}")
            recipe = Recipe.from_preset("", self.target, self._settings.lang, self._settings.seed)
            self._nlp = recipe.over_layers(self.name, folder / "layers").fit(self._train)
        tagger_of(self._nlp).keep_layers()

    def label(self, docs: list[Doc]) -> list[Said]:
        return run_pipeline(self._nlp, docs, self.target)
