"""What the training data holds that its user should hear of: lost gold, and lexicon matches."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..base.errors import warn
from ..base.storage import Arrays
from ..kernels._features import MATCH_STARTS, PARAGRAPH_FLAG, SPACE_FLAG
from ..model.features._spelling import word_flags
from ..model.features.featurizer import Featurizer, Tokens
from ..model.features.templates import parse_templates
from ..model.features.token_attributes import spell_from
from ..model.nesting import MAX_LAYERS
from ..model.settings import TrainerSettings
from ..model.spelling import normalise
from ..model.targets import Nested, Target
from .gold import Gold, align_gold, joined, read_reference

_GROUP = 256  # examples at a time
_HIDDEN = 0.8  # of a lexicon, so that the model still learns to use it

# Each reason why the model can never give some gold, with its cure.
_BLANK_LINE = (
    "entities that hold a blank line, where decoding starts afresh",
    "Replace those blank lines with one line break, in the data and in the text to tag.",
)
_SENTENCES = (
    "entities that cross a sentence start, where decoding starts afresh",
    "Mend the sentence starts, or split the entities.",
)
_EDGE = (
    "entities that begin or end on white space or an invisible token",
    "Trim them.",
)
_TOKENS = (
    "entities that begin or end inside one of the tokenizer's tokens",
    "Mend their offsets, or give the tokenizer a rule that splits there.",
)
_OVERLAP = (
    "spans that overlap another",
    'Keep one of each, or set target = "spans".',
)
_TOO_DEEP = (
    f"spans that lie more than {MAX_LAYERS} deep",
    "Check that those overlaps are meant.",
)
_TAGGED_SPACE = (
    "tags on white space or an invisible token, which always gets _SP, SPACE or no features",
    "Remove those tokens or their tags.",
)
Reason = tuple[str, str]


@contextmanager
def random_state_kept() -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def groups(examples: Iterable[Example]) -> Iterator[list[Example]]:
    return minibatch((example for example in examples if len(example.predicted)), _GROUP)


def lost_gold(examples: Sequence[Example], target: Target, normalises: bool) -> Counter[Reason]:
    """How much of the gold can never be predicted, for each reason."""
    references = [example.reference for example in examples]
    golds = [read_reference(doc, target) for doc in references]
    gold = joined(golds)
    flags = _flags(gold.words, references, normalises)
    blank = flags & SPACE_FLAG != 0
    if not target.spans:
        usual = references[0].vocab.strings[target.space_label]
        return +Counter({_TAGGED_SPACE: int((blank & gold.known & (gold.labels != usual)).sum())})
    first, inside, last = _places(gold)
    aligned = joined(map(partial(align_gold, target=target), examples, golds))
    starts = np.concatenate([example.predicted.to_array(SENT_START) for example in examples]) == 1
    kept, within, _ = _places(aligned)
    grouped = [
        (doc, x) for doc, x in zip(references, golds, strict=True) if target.key in doc.spans
    ]
    if isinstance(target, Nested):
        layers = (layer for doc, _ in grouped for layer in target.layers(doc)[MAX_LAYERS:])
        overlaps = {_TOO_DEEP: sum(map(len, layers))}
    else:
        overlaps = {
            _OVERLAP: sum(len(target.runs(doc)) - int(x.begins.sum()) for doc, x in grouped)
        }
    return +Counter(
        {
            _BLANK_LINE: _count(first, inside & ~first & ~last & (flags & PARAGRAPH_FLAG != 0)),
            _SENTENCES: _count(kept, within & ~kept & starts),
            _EDGE: _count(first, (first | last) & blank),
            _TOKENS: int(first.sum() - kept.sum()),
        }
        | overlaps
    )


def _flags(words: np.ndarray, docs: list[Doc], normalises: bool) -> np.ndarray:
    types, places = np.unique(words, return_inverse=True)
    texts = spell_from(docs, types.tolist())
    return word_flags(list(map(normalise, texts)) if normalises else texts)[places]


def _places(gold: Gold) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each token is an entity's first, is in one, and is its last."""
    inside = gold.known & (gold.labels != 0)
    first = inside & gold.begins
    return first, inside, inside & np.append((first | ~inside)[1:], True)


def _count(first: np.ndarray, faulty: np.ndarray) -> int:
    """The number of entities with a faulty token."""
    return len(np.unique(np.cumsum(first)[faulty]))


def fitted_to_lexicons(
    settings: TrainerSettings,
    examples: Iterable[Example],
    lexicons: Mapping[str, Arrays],
    files: Mapping[str, str | Path],
) -> TrainerSettings:
    """Print how often each lexicon matches the training text, and warn of one that never does.

    If most entries occur just once, they were taken from this text. They then earn trust without
    `member_dropout`, and new text will hold as many values that they lack.
    """
    templates = parse_templates(f"lexicon:{name}[0]" for name in lexicons)
    featurizer = Featurizer(templates, {}, lexicons=lexicons)
    matches: list[Counter[int]] = [Counter() for _ in lexicons]
    n_words = 0
    for group in groups(examples):
        docs = [example.predicted for example in group]
        tokens = np.concatenate([doc.to_array(["ORTH", "SENT_START"]) for doc in docs])
        batch = featurizer.batch(
            Tokens(tokens, list(map(len, docs)), partial(spell_from, docs)), width=0
        )
        lowers = np.asarray(batch.words.attributes)[batch.entries, 0]
        for counts, marks in zip(matches, batch.token_attributes.T, strict=True):
            starts = np.flatnonzero(np.isin(marks, MATCH_STARTS))
            counts.update(np.add.reduceat(lowers * (marks != 0), starts).tolist())
        n_words += batch.n_tokens
    for name, count in zip(lexicons, map(Counter.total, matches), strict=True):
        found = f"{count:,} match{'es' * (count != 1)}"
        print(f"Lexicon '{name}': {found} in {n_words:,} words of training text", flush=True)
        if n_words and not count:
            warn(
                f"The lexicon '{name}' matches nothing in the training text, so the model cannot "
                f"learn to use it. Check that {files[name]} has one entry a line and nothing "
                "else, and label some text that holds its entries."
            )
    once = sum(count == 1 for counts in matches for count in counts.values())
    share = once / max(1, sum(len(lexicon["phrases"]) for lexicon in lexicons.values()))
    hidden = max(settings.match_dropout, min(share, _HIDDEN))
    return replace(settings, match_dropout=hidden, member_dropout=0.0) if share > 0.5 else settings
