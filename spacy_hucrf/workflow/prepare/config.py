"""Fits a preset from configs/ to a run: its language, target, files and number of steps."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from thinc.api import Config

from ...base.configs import read_config, save_config
from ...base.errors import HucrfError
from ...corpus.labelled.feature_columns import feature_columns
from ...learning.model_labels import gold_repeats
from ...learning.pretrain.config import read_tagger_config
from ...learning.recipe import Recipe, aim, config_for
from ...learning.rules.mixing import RULED_EPOCHS, RULED_MIN_TOKENS, RULED_TEACHER, mixed
from ...learning.sections import SECTION
from ...learning.teach.settings import OWN_STUDENT, SELF, STUDENT_EPOCHS
from ...learning.teach.teachers import pipeline_folder
from ...model.features.templates import Template, attributes_of, is_word_table_attribute
from ...model.hub.model import find_model
from ...pipeline.saving import WITHOUT_WORDS
from ...pipeline.scoring import INTENT_WEIGHTS
from ...pipeline.settings import COMPONENT
from ..edits import keeping_edits
from ..layout import Training
from ..settings import TOKENIZERS, Settings
from ..typed import UPGRADE
from ..variables import STARTER
from .data import FEW_TOKENS, docs_in
from .rules import compiled_rules

GAUSSIAN = 0.01  # the paper's variance of 1e-4


def _vectors_for_spacy(s: Settings, read: Collection[str], has_encoder: bool) -> str | None:
    """Templates read a language model's vectors from the clusters, and encoders from the vocab."""
    if not (s.pipeline or s.language_model):
        return None
    attribute = "pipeline_vector" if s.pipeline else "vector"
    if has_encoder or (s.pipeline and attribute in read):
        return s.vectors if s.pipeline else str(s.embedding)
    if attribute not in read and s.method != "vectors":
        raise HucrfError(
            f"Nothing in the preset {s.preset} reads --vars.vectors {s.vectors}. Add the template "
            f"'{attribute}[-1,0,1]' to it, or leave the variable out."
        )
    return None


def _template_changes(s: Settings, templates: list[Template]) -> Iterator[str]:
    """The templates to add to the preset's, and those to take away."""
    read = attributes_of(templates)
    if s.vectors == "none" and "vector" in read:
        yield "-vector"
    # Beside subword vectors, clusters of a few labelled sentences alone only mislead.
    has_text = s.raw or s.corpus == STARTER
    if s.subwords and not has_text and sum(s.summary.lengths) < FEW_TOKENS:
        yield from (f"-{t}" for t in templates if any(map(_is_from_cca, attributes_of([t]))))
    for name in feature_columns(s.read_options(), s.target):
        if name not in read:
            yield from (f"{name}[-2,-1,0,1,2]", f"{name}[-1]&{name}[0]", f"{name}[0]&{name}[1]")


def _is_from_cca(attribute: str) -> bool:
    return is_word_table_attribute(attribute) and not attribute.startswith("brown")


def fitted_config(s: Settings) -> Config:
    """The preset for this run's language, target and files."""
    preset = s.preset_file
    templates = read_tagger_config(preset, COMPONENT).templates
    config = config_for(preset, s.lang)
    if SECTION not in config:
        raise HucrfError(
            f"{preset} has no [{SECTION}] section, as a config from version 0.1 has none. "
            f"{UPGRADE} Or add the line [{SECTION}] at its end, for today's defaults."
        )
    if s.tokenizer:
        config["nlp"]["tokenizer"] = dict(TOKENIZERS[s.tokenizer])
    config["paths"] |= {
        "train": str(s.mixed if s.spreads_rules else s.part("train")),
        "dev": str(s.part("dev")),
        "theta": str(s.theta) if s.objective else None,
        "clusters": str(s.clusters) if s.method else None,
    }
    initialize = config["initialize"]["components"].setdefault(COMPONENT, {})
    initialize |= {"theta": "${paths.theta}", "clusters": "${paths.clusters}"}
    if s.rules:
        config["paths"]["rules"], initialize["rules"] = str(s.rule_list), "${paths.rules}"
    if s.subwords:
        config["paths"]["subwords"], initialize["subwords"] = s.subwords, "${paths.subwords}"

    tagger = config["components"][COMPONENT]
    if tagger.get("spans_key") not in (None, s.target.key):
        raise HucrfError(
            f"The workflow does not take the `spans_key` in {preset}. Remove it. For a model that "
            'writes doc.spans["sc"], pass --vars.target spans.'
        )
    aim(config, s.target)
    tagger["intents"] = tagger["intents"] and bool(s.summary.intents)
    if vectors := _vectors_for_spacy(s, attributes_of(templates), bool(tagger.get("encoder"))):
        config["paths"]["vectors"] = vectors
    if changes := list(_template_changes(s, templates)):
        tagger["templates"] = [*(tagger.get("templates") or map(str, templates)), *changes]
    if s.pretrain == "gaussian":
        tagger.setdefault("trainer", {})["init_theta"] = GAUSSIAN

    training = config["training"]
    training["before_to_disk"] = training["before_to_disk"] or dict(WITHOUT_WORDS)
    training["score_weights"] |= INTENT_WEIGHTS if tagger["intents"] else {}
    return config


def write_config(s: Settings, config: Config) -> None:
    """Write a complete config, which `spacy train` can also run on its own."""
    config["system"]["seed"] = _seed(s, is_last=not s.teaches)
    _write(s, _with_rules(s, Recipe(config)), s.alone, _lengths(s))


def own_recipe(s: Settings) -> Recipe:
    """That of the model which has no teacher."""
    return _with_rules(s, Recipe(read_config(s.config, interpolate=False)))


def teacher_recipe(s: Settings) -> Recipe:
    """The same model over the teacher's layers. θ adds to those only if it is from raw text."""
    recipe = own_recipe(s).initialized(subwords=None)
    if not s.raw or s.spreads_rules:
        recipe = recipe.initialized(theta=None, clusters=None)
    recipe = recipe.over_layers(s.teacher, s.layers).seeded(_seed(s, is_last=not s.teaches))
    return _with_rules(s, recipe.trained_with(RULED_TEACHER if s.spreads_rules else {}))


def _with_rules(s: Settings, recipe: Recipe) -> Recipe:
    """It also learns from the text that they have labelled, of which there is much."""
    if not s.spreads_rules:
        return recipe
    read = cache(lambda: (compiled_rules(s), docs_in(s.ruled)))
    recipe = replace(recipe, epochs=RULED_EPOCHS, min_tokens=RULED_MIN_TOKENS)
    return replace(recipe, mix=lambda labelled: mixed(*read(), labelled))


def _lengths(s: Settings) -> list[int]:
    """Of the Docs that the first model learns from."""
    if not s.spreads_rules:
        return s.summary.lengths
    ruled, labelled = docs_in(s.rule_text), docs_in(s.part("train"))
    return list(map(len, ruled + labelled * gold_repeats(ruled, labelled)))


def named_inputs(config: Config) -> tuple[list[str], list[Path]]:
    """What a config takes from outside: the fingerprints of transformers, and files."""
    vectors, given = config["initialize"]["vectors"], config["initialize"]["components"][COMPONENT]
    encoder = config["components"][COMPONENT].get("encoder") or {}
    models = [x for x in (given.get("subwords"), encoder.get("model")) if isinstance(x, str)]
    files = [
        *map(given.get, ("clusters", "theta", "rules")),
        *(given.get("lexicons") or {}).values(),
    ]
    paths = [*map(Path, filter(None, files)), *([pipeline_folder(vectors)] if vectors else [])]
    return [find_model(name, "subwords").fingerprint for name in models], paths


def student_recipe(s: Settings) -> Recipe:
    """The same model, to be trained on the teacher's labels with the gold ones."""
    config = own_recipe(s).config
    config["paths"]["train"] = str(s.taught)
    trainer = config["components"][COMPONENT].setdefault("trainer", {})
    if s.teacher == SELF:
        trainer |= OWN_STUDENT | trainer
    elif s.trains_teacher and "entity_bias" in trainer:
        trainer["entity_bias"] /= 2  # that is for few labels, and the student has many
    return Recipe(config, STUDENT_EPOCHS).seeded(_seed(s, is_last=True))


def write_teacher_config(s: Settings) -> None:
    _write(s, teacher_recipe(s), s.over_layers, _lengths(s))


def write_student_config(s: Settings) -> None:
    _write(s, student_recipe(s), s.student, [len(doc) for doc in docs_in(s.taught)])


def _seed(s: Settings, is_last: bool) -> int:
    return s.seed + s.train_seed * is_last


def _write(s: Settings, recipe: Recipe, files: Training, lengths: list[int]) -> None:
    training = recipe.config["training"]
    training["logger"] = {"@loggers": "spacy.ConsoleLogger.v3", "output_file": str(files.log)}
    training |= recipe.schedule_for(lengths)
    with keeping_edits(s, [files.config]):
        save_config(recipe.config, files.config)
