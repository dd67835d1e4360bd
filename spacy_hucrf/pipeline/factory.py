"""The `hucrf_tagger` factory, which spaCy finds through an entry point."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from .needs import declare
from .settings import DEFAULTS
from .tagger import HucrfTagger


@Language.factory(
    "hucrf_tagger",
    # `declare` corrects these for each tagger. One that is sourced into another pipeline has them.
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config=DEFAULTS,
    default_score_weights={
        "ents_f": 1.0,
        "ents_p": 0.0,
        "ents_r": 0.0,
        "ents_per_type": None,
        "tag_acc": 1.0,
        "pos_acc": 1.0,
    },
)
def make_hucrf_tagger(
    nlp: Language,
    name: str,
    target: str,
    templates: list[str] | None,
    patterns: dict[str, str],
    hidden: int,
    trainer: dict[str, Any],
    encoder: Model | None,
    update_encoder: bool,
    overwrite: bool,
    spans_key: str | None,
    incorrect_spans_key: str | None,
    annotated_labels: list[str] | None,
    confidence: bool,
    threads: int,
    scorer: Callable | None,
    split_lines: bool = False,
    intents: bool = False,
    intent_threshold: float = 0.0,
) -> HucrfTagger:
    settings = {key: value for key, value in locals().items() if key in DEFAULTS}
    tagger = HucrfTagger(nlp.vocab, name, tokenizer=nlp.tokenizer, **settings)
    declare(nlp)
    return tagger
