"""Trains afresh on all the answers. That is quick, and leaves no trace of one taken back."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from ...base.configs import save_config
from ...base.errors import HucrfError
from ...corpus.labelled.answers import doc_of
from ...corpus.labelled.report import has_labels
from ...corpus.labelled.source import ANNOTATED_KEY
from ...corpus.language import blank
from ...learning.recipe import Recipe
from ...learning.stages import Stages
from ...learning.training import tagger_of
from ...model.intents import intent_of
from ...model.predictor import USUAL_TEMPERATURES
from ...model.rules.matcher import Rules
from ...model.rules.rule import Rule
from ...model.targets import ENTS, SPANS, Mark, Target
from ...model.text.absent import takes_text
from ...pipeline.needs import given_annotation
from ...pipeline.rules import overruled
from ...pipeline.tagger import HucrfTagger
from .. import models
from ..labelling.start import untrained
from .labels import Labels
from .store import Saved

# The least epochs, and the least tokens to see. They keep a round to seconds.
_PLAIN, _OVER_LAYERS = (3, 60_000), (3, 45_000)


class Guess(NamedTuple):
    marks: list[Mark]
    intent: str


class Model(NamedTuple):
    """revision: of the answers that it has learned from"""

    nlp: Language
    tagger: HucrfTagger
    revision: int
    is_trained: bool

    def docs(self, texts: Sequence[str]) -> list[Doc]:
        return list(self.nlp.pipe(texts, disable=models.names_from(self.nlp, self.tagger)[1:]))

    def guesses(self, texts: Sequence[str]) -> list[Guess]:
        return [Guess(self.tagger.target.marks(x), intent_of(x) or "") for x in self.docs(texts)]


class Learner:
    """nlp: for its tokenizer. given: the model to start from, if there is one"""

    def __init__(self, lang: str, teacher: str, model: str, code: Path | None, name: str) -> None:
        self.given: Model | None = None
        if model:
            nlp, tagger = _loaded(model, code, name)
            self.given, lang = Model(nlp, tagger, 0, True), str(nlp.lang)
        self.nlp = self.given.nlp if self.given else blank(lang)
        self.lang, self.teacher = lang, teacher
        self._aim(SPANS if self.given and tagger.target.nests else ENTS)
        self._resumed = self.given and self._plain.resuming(model, nlp, tagger.name)
        self.rules: list[Rule] = []
        self._compiled: tuple[Labels, Rules | None] | None = None
        self._docs: dict[tuple[bytes, tuple[str, ...]], Doc | None] = {}
        self._lock = threading.Lock()

    def _aim(self, target: Target) -> None:
        self.target, self._preset = target, Recipe.from_preset("", target, self.lang)
        self._plain = replace(self._preset, epochs=_PLAIN[0], min_tokens=_PLAIN[1])

    def nest(self) -> None:
        """Let marks overlap. Call it before any training."""
        if self.given and not self.target.nests:
            raise HucrfError("Marks are to overlap, and those of --model cannot. Leave it out.")
        self._aim(SPANS)

    def check_intents(self) -> None:
        if self.given and not self.given.tagger.learns_intents:
            raise HucrfError("The model that you gave cannot learn intents. Start without --model.")

    def docs(self, saved: Saved) -> dict[str, Doc]:
        """Of the answers that say something."""
        names, found, kept = saved.labels.names, {}, {}
        with self._lock:
            for key, answer in saved.answers.items():
                if (own := (answer.line, names)) not in self._docs:
                    self._docs[own] = doc_of(answer.record, self.nlp, names, self.target)
                kept[own] = doc = self._docs[own]
                if doc and (answer.record[ANNOTATED_KEY] or doc.cats):
                    found[key] = doc
            self._docs = kept
        return found

    def recipe(self, over_layers: bool) -> Recipe:
        """One that owes nothing to a given model, which may have seen the answers."""
        if not over_layers:
            return self._plain
        recipe = self._plain.over_layers(self.teacher)
        return replace(recipe, epochs=_OVER_LAYERS[0], min_tokens=_OVER_LAYERS[1])

    def first(self, saved: Saved) -> Model:
        """Before any training: the given model, or one that only has the rules."""
        nlp, tagger, _, is_trained = self.given or _model(untrained(self._preset), 0, False)
        return self._with_rules(Model(nlp, tagger, 0, is_trained), saved.labels, [])

    def train(self, saved: Saved, over_layers: bool = False) -> Model | None:
        """None until something is marked."""
        docs = list(self.docs(saved).values())
        if not has_labels(docs, self.target):
            return None
        recipe = self._resumed if self._resumed and not over_layers else self.recipe(over_layers)
        model = _model(recipe.fit(docs), saved.revision, True)
        if recipe is not self._resumed:
            model.tagger.crf.temperatures = USUAL_TEMPERATURES
        return self._with_rules(model, saved.labels, docs)

    def named_rules(self, labels: Labels) -> list[Rule]:
        """With their labels as they now are."""
        now = {name: labels.now(name) for name in {rule.label for rule in self.rules}}
        return [rule._replace(label=now[rule.label]) for rule in self.rules if now[rule.label]]

    def _with_rules(self, model: Model, labels: Labels, docs: list[Doc]) -> Model:
        if not self._compiled or self._compiled[0] != labels:
            kept = self.named_rules(labels)
            self._compiled = labels, Rules.compiled(kept, self.nlp.tokenizer) if kept else None
        if rules := self._compiled[1] or model.tagger.rules:
            for label in rules.labels:
                model.tagger.add_label(label)
            model.tagger.rules = overruled(rules, docs)
        return model

    def pretrain(self, texts: Sequence[str], folder: Path) -> None:
        """Make clusters and θ, as the workflow does, for all later models."""
        names = "texts.jsonl", "config.cfg", "shards", "clusters", "theta.hucrf"
        raw, config, shards, clusters, theta = (folder / name for name in names)
        srsly.write_jsonl(raw, ({"text": text} for text in texts))
        save_config(self._preset.config, config)
        Stages(config, shards, clusters, theta, seed=0).run([raw], n_labels=1)
        self._plain = self._plain.initialized(theta=str(theta))


def _model(nlp: Language, revision: int, is_trained: bool) -> Model:
    tagger_of(nlp).confidence = True
    return Model(nlp, tagger_of(nlp), revision, is_trained)


def _loaded(model: str, code: Path | None, name: str) -> tuple[Language, HucrfTagger]:
    nlp, tagger = models.load(model, code, name)
    if (
        not (tagger.target.spans and tagger.target.sets_tokens)
        or given_annotation(nlp)
        or not takes_text(nlp)
    ):
        raise HucrfError(
            f"The page marks entities in plain text, and {model} does not. Give --model one that "
            "takes text and sets doc.ents, or leave it out."
        )
    tagger.confidence = True
    return nlp, tagger
