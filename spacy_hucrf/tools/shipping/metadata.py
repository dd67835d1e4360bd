"""Makes a pipeline's meta true of the package that will hold it."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

from spacy import about, util
from spacy.language import Language

from ...model.credits import add_credit, pipeline_credit
from ...pipeline.tagger import HucrfTagger

SCORED_ON = "scored_on"  # a key of the meta: how the taggers' part of `performance` was measured
_IN_TRAINING = "the dev data, during training, before the model was made compact or changed"
# By a tokenizer's class or segmenter: the packages that spaCy does not require for it.
_TOKENIZER_NEEDS = {
    "JapaneseTokenizer": ("sudachipy", "sudachidict-core"),
    "KoreanTokenizer": ("natto-py",),
    "ThaiTokenizer": ("pythainlp",),
    "VietnameseTokenizer": ("pyvi",),
    "jieba": ("jieba",),
    "pkuseg": ("spacy-pkuseg",),
}


def taggers_of(nlp: Language) -> dict[str, HucrfTagger]:
    return {name: pipe for name, pipe in nlp.components if isinstance(pipe, HucrfTagger)}


def describe(nlp: Language, scores: Mapping[str, Any] | None, scored_on: str) -> None:
    """scores: of the pipeline as it now is, if they are known. Call this before renaming it."""
    meta, taggers = nlp.meta, taggers_of(nlp)
    old = meta.get("performance") or {}
    # `spacy train` records a loss for each component that it has trained.
    is_ours = SCORED_ON in meta or any(f"{name}_loss" in old for name in taggers)
    if old and not is_ours and meta["name"] != "pipeline":
        _credit_the_base(meta)
    own = {_kind(key) for name in taggers for key in nlp.get_pipe_meta(name).scores}
    others = {_kind(key) for name in nlp.pipe_names for key in nlp.get_pipe_meta(name).scores} - own
    if scores is not None:
        meta[SCORED_ON] = scored_on
    elif is_ours and _still_hold(nlp, old):
        scores = old
        meta.setdefault(SCORED_ON, _IN_TRAINING)
    else:
        meta.pop(SCORED_ON, None)
    meta["performance"] = _of_kinds(old, others) | _of_kinds(scores or {}, own)
    if not meta["description"]:
        meta["description"] = (
            f"A spaCy pipeline with {', '.join(nlp.pipe_names) or 'no components'}"
        )
    for tagger in taggers.values():
        for credit in tagger.credits:
            add_credit(meta, credit, credit["use"])
    needed = [line for tagger in taggers.values() for line in tagger.requirements]
    needed = [*meta.get("requirements", ()), *needed, *_tokenizer_needs(nlp.tokenizer)]
    meta["requirements"] = list(dict.fromkeys(needed))
    meta["spacy_version"] = util.get_minor_version_range(about.__version__)


def _credit_the_base(meta: dict[str, Any]) -> None:
    """Its makers did not make this one. Their licence still holds."""
    author = {"author": meta["author"]} if meta["author"] else {}
    add_credit(meta, pipeline_credit(meta) | author, "the pipeline that it was added to")
    meta |= dict.fromkeys(("description", "author", "email", "url"), "")
    meta.pop("notes", None)


def _still_hold(nlp: Language, scores: Mapping[str, Any]) -> bool:
    """Whether no component has joined since they were measured, and no label has gone."""
    trained = all(f"{name}_loss" in scores for name in nlp.pipe_names)
    labels = {label for _, pipe in nlp.pipeline for label in getattr(pipe, "labels", ())}
    found = {label for label, x in (scores.get("ents_per_type") or {}).items() if x["r"]}
    return (trained or len(nlp.pipe_names) == 1) and found <= labels


def _kind(key: str) -> str:
    """Of a score: ents for ents_f."""
    return key.split("_")[0]


def _of_kinds(scores: Mapping[str, Any], kinds: set[str]) -> dict[str, Any]:
    kept = (key for key in scores if _kind(key) in kinds and not key.endswith("_loss"))
    return {key: scores[key] for key in kept if scores[key] is not None}


def _tokenizer_needs(tokenizer: object) -> list[str]:
    segmenter = getattr(tokenizer, "segmenter", type(tokenizer).__name__)
    names = _TOKENIZER_NEEDS.get(getattr(segmenter, "value", segmenter), ())
    return [name for name in names if any(metadata.distributions(name=name))]
