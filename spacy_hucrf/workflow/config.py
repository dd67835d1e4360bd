"""Fits a preset from configs/ to a run: its language, target, files and number of steps."""

import math

from thinc.api import Config

from ..configs import read_config, save_config
from ..corpus.labelled.feature_columns import feature_columns
from ..corpus.raw import read_docs
from ..errors import HucrfError
from ..features.templates import Template, attributes_of, is_word_table_attribute
from ..pipeline.scoring import MAIN_SCORE
from ..pretrain.config import read_tagger_config
from ..recipe import EPOCHS, config_for, epochs_for, n_batches
from ..sections import SECTION
from ..teach.settings import SELF
from . import sectionless
from .data import FEW_TOKENS, Summary
from .layout import COMPONENT, Training
from .models import refuse_spans_key
from .settings import Settings

STUDENT_EPOCHS = 8
# A model gains from its own labels only if it must give them from less evidence (Xie et al. 2020).
OWN_STUDENT = {"dropout": 0.5, "word_dropout": 0.1}
EVALUATIONS = 3  # spaCy saves the whole model at each
GAUSSIAN = 0.01  # the paper's variance of 1e-4


def schedule(n_tokens: int, n_batches: int, epochs: float = EPOCHS) -> dict[str, int]:
    """When to evaluate and stop. spaCy has no final evaluation, so the last step must be one."""
    every = math.ceil(epochs_for(n_tokens, epochs) * n_batches / EVALUATIONS)
    return {
        "eval_frequency": every,
        "max_steps": every * EVALUATIONS,
        "max_epochs": 0,
        "patience": 0,
    }


def _connect_vectors(config: Config, settings: Settings, templates: list[Template]) -> None:
    """Templates read a language model's vectors from the clusters, and encoders from the vocab."""
    tagger = config["components"][COMPONENT]
    read = attributes_of(templates)
    if settings.vectors == "none" and "vector" in read:
        tagger["templates"] = [*(tagger.get("templates") or map(str, templates)), "-vector"]
    if not (settings.pipeline or settings.language_model):
        return
    attribute = "pipeline_vector" if settings.pipeline else "vector"
    if tagger.get("encoder") or (settings.pipeline and attribute in read):
        config["paths"]["vectors"] = (
            settings.vectors if settings.pipeline else str(settings.embedding)
        )
    elif attribute not in read and settings.method != "vectors":
        raise HucrfError(
            f"Nothing in the preset {settings.preset} reads --vars.vectors {settings.vectors}. Add "
            f"the template '{attribute}[-1,0,1]' to it, or leave the variable out."
        )


def _drop_weak_clusters(config: Config, settings: Settings, templates: list[Template]) -> None:
    """Beside subword vectors, clusters of a few labelled sentences alone only mislead."""
    has_text = settings.raw or settings.corpus == "starter"
    if settings.subwords and not has_text and sum(Summary.read(settings).lengths) < FEW_TOKENS:
        tagger = config["components"][COMPONENT]
        weak = [f"-{t}" for t in templates if any(map(_is_from_cca, attributes_of([t])))]
        tagger["templates"] = [*(tagger.get("templates") or map(str, templates)), *weak]


def _is_from_cca(attribute: str) -> bool:
    return is_word_table_attribute(attribute) and not attribute.startswith("brown")


def _read_columns(config: Config, settings: Settings, templates: list[Template]) -> None:
    """Give templates to the feature columns that the preset does not read."""
    tagger = config["components"][COMPONENT]
    for name in feature_columns(settings.read_options(), settings.target):
        if name not in attributes_of(templates):
            own = [f"{name}[-2,-1,0,1,2]", f"{name}[-1]&{name}[0]", f"{name}[0]&{name}[1]"]
            tagger["templates"] = [*(tagger.get("templates") or map(str, templates)), *own]


def fitted_config(settings: Settings) -> Config:
    """The preset for this run's language, target and files."""
    preset = settings.preset_file
    parsed = read_tagger_config(preset, COMPONENT)
    config = config_for(preset, settings.lang)
    config["paths"] |= {
        "train": str(settings.part("train")),
        "dev": str(settings.part("dev")),
        "theta": str(settings.theta) if settings.objective else None,
        "clusters": str(settings.clusters) if settings.method else None,
    }
    initialize = config["initialize"]["components"].setdefault(COMPONENT, {})
    initialize |= {"theta": "${paths.theta}", "clusters": "${paths.clusters}"}
    if settings.subwords:
        config["paths"]["subwords"], initialize["subwords"] = settings.subwords, "${paths.subwords}"

    tagger = config["components"][COMPONENT]
    refuse_spans_key(tagger.get("spans_key"))
    tagger["target"] = settings.target
    _connect_vectors(config, settings, parsed.templates)
    _drop_weak_clusters(config, settings, parsed.templates)
    _read_columns(config, settings, parsed.templates)
    if settings.pretrain == "gaussian":
        tagger.setdefault("trainer", {})["init_theta"] = GAUSSIAN
        if SECTION not in config:
            tagger["trainer"]["init_V"] = sectionless.GAUSSIAN_V
    config.setdefault(SECTION, sectionless.implied_section(parsed.trainer.get("algorithm")))

    training = config["training"]
    weights = dict.fromkeys([*MAIN_SCORE.values(), "ents_p", "ents_r", "ents_per_type"], None)
    shown = {"ents_p": 0.0, "ents_r": 0.0} if settings.target == "ents" else {}
    training["score_weights"] = weights | shown | {MAIN_SCORE[settings.target]: 1.0}
    return config


def write_config(settings: Settings, config: Config) -> None:
    """Write a complete config, which `spacy train` can also run on its own."""
    seed = settings.seed + settings.train_seed * (not settings.teaches)
    _write(config, settings.alone, seed, Summary.read(settings).lengths, EPOCHS)


def write_student_config(settings: Settings) -> None:
    """The same model, to be trained on the teacher's labels with the gold ones."""
    config = read_config(settings.config, interpolate=False)
    config["paths"]["train"] = str(settings.taught)
    if settings.teacher == SELF:
        tagger = config["components"][COMPONENT]
        tagger["trainer"] = OWN_STUDENT | tagger.get("trainer", {})
    files = sorted(settings.taught.glob("*.spacy"))
    lengths = [len(doc) for path in files for doc in read_docs(path)]
    _write(config, settings.student, settings.seed + settings.train_seed, lengths, STUDENT_EPOCHS)


def _write(config: Config, files: Training, seed: int, lengths: list[int], epochs: int) -> None:
    config["system"]["seed"] = seed
    training = config["training"]
    training["logger"] = {"@loggers": "spacy.ConsoleLogger.v3", "output_file": str(files.log)}
    training |= schedule(sum(lengths), n_batches(config, lengths), epochs)
    save_config(config, files.config)
