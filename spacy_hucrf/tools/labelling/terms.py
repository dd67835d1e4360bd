"""The terms that a tagger finds and its rules lack."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ...base.batches import batched
from ...learning.training import tagger_of
from .. import models


def new_terms(nlp: Language, docs: Sequence[Doc]) -> list[tuple[str, str, int]]:
    """Each with its label and count, the commonest first, in its commonest spelling."""
    rules = tagger_of(nlp).rules
    spellings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for batch in batched((eg.predicted for eg in models.tagged(nlp, docs)), len, 20_000):
        found, offset = rules and rules.find_in(batch), 0
        matched = set(zip(found.first.tolist(), found.stop.tolist(), strict=True)) if found else ()
        for doc in batch:
            for ent in doc.ents:
                if (ent.start + offset, ent.end + offset) not in matched:
                    text = " ".join(ent.text.split())
                    spellings[ent.label_, text.casefold()][text] += 1
            offset += len(doc)
    terms = ((label, x.most_common(1)[0][0], x.total()) for (label, _), x in spellings.items())
    return sorted(terms, key=lambda term: (-term[2], term))
