"""A config that can be trained again and again in this process, on any labelled Docs."""

import math
import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy import registry
from spacy.language import DEFAULT_CONFIG, Language
from spacy.tokens import Doc
from thinc.api import Config

from ..base import progress
from ..base.configs import read_config
from ..base.errors import HucrfError, HucrfWarning
from ..corpus.language import blank
from ..model.targets import ENTS, MORPH, POS, TAG, Target
from ..pipeline.frozen import FROZEN_LAYERS
from ..pipeline.reader import READER
from ..pipeline.settings import COMPONENT
from .training import train

_PACKAGE = Path(__file__).parent.parent
_COPIED = _PACKAGE / "workflow" / "template" / "configs"  # by setup.py, into a wheel
PRESETS = _COPIED if _COPIED.is_dir() else _PACKAGE.parent / "configs"
EPOCHS, MAX_EPOCHS = 15, 30
MIN_TOKENS = 1_500_000  # seen in training, if MAX_EPOCHS allows it
QUICK_EPOCHS, QUICK_MIN_TOKENS = 3, 400_000
EVALUATIONS = 3  # the whole model is copied at each

# Over a transformer's frozen layers, it learns in fewer steps, and misses few entities.
LAYERS_EPOCHS, LAYERS_MIN_TOKENS, LAYERS_TRAINER = 8, 200_000, {"entity_bias": 0.0}


def epochs_for(n_tokens: int, epochs: float = EPOCHS, min_tokens: int = MIN_TOKENS) -> float:
    return min(MAX_EPOCHS, max(epochs, min_tokens / n_tokens))


def n_batches(config: Config, lengths: Sequence[int]) -> int:
    """In an epoch over Docs of these lengths."""
    random.Random(0).shuffle(lengths := list(lengths))
    batcher = registry.resolve({"it": config.interpolate()["training"]["batcher"]})["it"]
    return sum(1 for _ in batcher(map(range, lengths)))


def schedule(n_steps: float, evaluations: int = EVALUATIONS) -> dict[str, int]:
    """When to evaluate and stop. spaCy has no final evaluation, so the last step must be one."""
    every = math.ceil(n_steps / evaluations)
    last = every * evaluations
    return {"eval_frequency": every, "max_steps": last, "max_epochs": 0, "patience": 0}


def config_for(preset: Path, lang: str) -> Config:
    config = DEFAULT_CONFIG.merge(read_config(preset, interpolate=False))
    config["nlp"]["lang"] = lang
    # The workflow has a check of its own, and audits and the estimator never read plain text.
    for corpus in config["corpora"].values():
        if corpus.get("@readers") == READER:
            corpus["check_tokens"] = False
    return config


def aim(config: Config, target: Target) -> None:
    """Have its tagger learn a target, with any intents unless the config says otherwise."""
    tagger = config["components"][COMPONENT]
    tagger["target"] = str(target)
    tagger["intents"] = target.spans and tagger.get("intents", True)
    others = {key: None for each in (ENTS, TAG, POS, MORPH) for key in each.score_weights()}
    config["training"]["score_weights"] = others | target.score_weights()


def preset_file(preset: str | Path) -> Path:
    """A config file, or the name of one of ours."""
    for path in (Path(preset), PRESETS / f"{preset}.cfg"):
        if path.is_file():
            return path
    names = ", ".join(sorted(path.stem for path in PRESETS.glob("*.cfg")))
    raise HucrfError(f"There is no preset {str(preset)!r}. Give a config file, or one of {names}.")


@dataclass(frozen=True)
class Recipe:
    """epochs, min_tokens: the length of training, as `epochs_for` takes them

    mix: from the labelled Docs to all that it learns from
    """

    config: Config
    epochs: float = EPOCHS
    min_tokens: int = MIN_TOKENS
    mix: Callable[[Sequence[Doc]], Sequence[Doc]] = list

    @classmethod
    def from_preset(
        cls, preset: str | Path, target: Target, lang: str, seed: int = 0, **initialize: Any
    ) -> "Recipe":
        """initialize: arguments of the tagger's `initialize`. None leaves the preset's."""
        blank(lang)
        config = config_for(path := preset_file(preset or target.preset), lang)
        if config["components"].get(COMPONENT, {}).get("factory") != "hucrf_tagger":
            raise HucrfError(f"{path} has no tagger named {COMPONENT}. Give yours that name.")
        aim(config, target)
        config["system"]["seed"] = seed
        return cls(config).initialized(**{k: str(x) for k, x in initialize.items() if x})

    def resuming(self, model: str, nlp: Language, name: str) -> "Recipe":
        """To go on from the tagger `name` of a saved pipeline. What comes before it is frozen."""
        config, before = self.config.copy(), nlp.pipe_names[: nlp.pipe_names.index(name)]
        config["nlp"] |= {
            "pipeline": [*before, COMPONENT],
            "tokenizer": nlp.config["nlp"]["tokenizer"],
        }
        config["components"] = {own: {"source": model} for own in before}
        config["components"][COMPONENT] = {"source": model, "component": name}
        config["training"] |= {"frozen_components": before, "annotating_components": before}
        config["paths"]["vectors"] = model if len(nlp.vocab.vectors) else None
        return replace(self, config=config)

    def initialized(self, **arguments: Any) -> "Recipe":
        """With other arguments for the tagger's `initialize`."""
        config = self.config.copy()
        config["initialize"]["components"].setdefault(COMPONENT, {}).update(arguments)
        return replace(self, config=config)

    def over_layers(self, model: str, cache: Path | None = None) -> "Recipe":
        """With the frozen layers of `model`, as hf:MODEL, for its encoder."""
        config = self.config.copy()
        encoder = {"@architectures": FROZEN_LAYERS, "model": model, "cache": cache and str(cache)}
        config["components"][COMPONENT]["encoder"] = encoder
        return Recipe(config, LAYERS_EPOCHS, LAYERS_MIN_TOKENS).trained_with(LAYERS_TRAINER)

    def trained_with(self, settings: Mapping[str, Any]) -> "Recipe":
        """With these `trainer` settings in place of the config's."""
        config = self.config.copy()
        tagger = config["components"][COMPONENT]
        tagger["trainer"] = {**tagger.get("trainer", {}), **settings}
        return replace(self, config=config)

    def quick(self) -> "Recipe":
        """For models whose score is not the result."""
        epochs, min_tokens = min(self.epochs, QUICK_EPOCHS), min(self.min_tokens, QUICK_MIN_TOKENS)
        return replace(self, epochs=epochs, min_tokens=min_tokens)

    def schedule_for(
        self, lengths: Sequence[int], epochs: float | None = None, evaluations: int = EVALUATIONS
    ) -> dict[str, int]:
        """For `[training]`, with Docs of these lengths."""
        epochs = epochs or epochs_for(sum(lengths), self.epochs, self.min_tokens)
        return schedule(epochs * n_batches(self.config, lengths), evaluations)

    def seeded(self, seed: int) -> "Recipe":
        config = self.config.copy()
        config["system"]["seed"] = seed
        return replace(self, config=config)

    def fit(self, docs: Sequence[Doc], epochs: float | None = None) -> Language:
        """Train for as long as suits these Docs, or for `epochs`."""
        docs, config = self.mix(docs), self.config.copy()
        config["training"] |= self.schedule_for(list(map(len, docs)), epochs, evaluations=1)
        return train(config, docs)

    def fit_quietly(self, docs: Sequence[Doc]) -> Language:
        """For a model that the user never sees."""
        with warnings.catch_warnings(action="ignore", category=HucrfWarning), progress.shown(False):
            return self.fit(docs)
