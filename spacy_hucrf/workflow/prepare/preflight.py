"""Finds a config's faults before the long steps, which spaCy would find only after them."""

import difflib
from pathlib import Path

from spacy import registry, util
from spacy.language import DEFAULT_CONFIG, Language
from spacy.schemas import ConfigSchemaInit, ConfigSchemaTraining, validate_init_settings
from thinc.api import Config

from ...base.errors import HucrfError
from ...clusters.settings import ATTRIBUTES
from ...learning.pretrain.config import TaggerConfig, read_tagger_config
from ...learning.sections import SECTION
from ...model.features.templates import attributes_of, parse_templates
from ...model.features.words import is_word_table_attribute
from ...pipeline.resources import read_resources
from ...pipeline.settings import COMPONENT


def check_config(config: Config, preset: Path) -> Language:
    """Returns the untrained pipeline."""
    tagger = read_tagger_config(preset, COMPONENT)
    try:
        return _rehearse(config, tagger)
    except (ValueError, KeyError, TypeError) as error:
        raise HucrfError(f"{preset} has a fault: {str(error).strip()}") from None


def _rehearse(config: Config, tagger: TaggerConfig) -> Language:
    for section in set(config) - {*DEFAULT_CONFIG, SECTION}:  # the user's own may hold variables
        if meant := difflib.get_close_matches(section, [*DEFAULT_CONFIG, SECTION], 1, 0.8):
            raise HucrfError(f"[{section}] is not read. Spell it [{meant[0]}].")
    for section in ("nlp", "training", "initialize"):
        known = DEFAULT_CONFIG[section]
        if unknown := set(config[section]) - set(known):
            raise HucrfError(
                f"[{section}] has no setting {min(unknown)!r}. Use one of: {', '.join(known)}."
            )
    nlp = util.load_model_from_config(config, auto_fill=True)
    filled = nlp.config.interpolate()
    training = registry.resolve(filled["training"], schema=ConfigSchemaTraining)  # type: ignore[arg-type]
    util.resolve_dot_names(filled, [training["train_corpus"], training["dev_corpus"]])
    blocks = registry.resolve(filled["initialize"], schema=ConfigSchemaInit)["components"]  # type: ignore[arg-type]
    if strangers := set(blocks) - set(nlp.component_names):
        raise HucrfError(
            f"[initialize.components.{min(strangers)}] names no component. Check its spelling."
        )
    initialize = nlp.get_pipe(COMPONENT).initialize  # type: ignore[attr-defined]
    given = validate_init_settings(
        initialize, blocks[COMPONENT], section="components", name=COMPONENT
    )
    for name in attributes_of(tagger.templates):
        if is_word_table_attribute(name) and name not in ATTRIBUTES:
            raise HucrfError(
                f"A template uses {name}, which clusters do not give. Use one of: "
                f"{', '.join(ATTRIBUTES)}."
            )
    read_resources(
        nlp,
        [*tagger.templates, *parse_templates(["lower[0]"])],  # one that needs no clusters
        tagger.patterns,
        tagger.hidden,
        theta=None,
        clusters=None,
        lexicons=given.get("lexicons") or {},
        subwords=given.get("subwords"),
    )
    return nlp
