"""Scores, under the keys that spaCy's own components use."""

from collections.abc import Iterable
from typing import Any

from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example

MAIN_SCORE = {"ents": "ents_f", "tag": "tag_acc", "pos": "pos_acc"}  # by target


def score(examples: Iterable[Example], target: str, spans_key: str | None) -> dict[str, Any]:
    if target != "ents":
        return Scorer.score_token_attr(examples, target)
    if spans_key is None:
        return get_ner_prf(examples)

    def spans(doc: Doc, _: str) -> Iterable[Span]:
        return doc.spans.get(spans_key, doc.ents)

    def annotated(doc: Doc) -> bool:
        return spans_key in doc.spans or doc.has_annotation("ENT_IOB")

    return Scorer.score_spans(
        examples, f"spans_{spans_key}", getter=spans, has_annotation=annotated, allow_overlap=True
    )
