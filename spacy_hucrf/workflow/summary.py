"""What a run prints at its end."""

import shlex
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.labelled.tags import read_tags
from ..credits import describe_credits
from ..pipeline.needs import given_annotation
from ..pipeline.reader import unannotated
from . import models, teaching
from .data import Summary
from .package import PLUGIN, module_name, plugin_url
from .scores import aligned, read_scores, table
from .settings import Settings

_EXAMPLE_TOKENS = 14


def tagged(doc: Doc, target: str) -> str:
    """`[New York]LOC` for entities, `word/TAG` otherwise."""
    if target != "ents":
        return " ".join(f"{t}/{tag}" for t, tag in zip(doc, read_tags(doc, target), strict=True))
    words = [token.text for token in doc]
    for ent in doc.ents:
        words[ent.start] = f"[{words[ent.start]}"
        words[ent.end - 1] += f"]{ent.label_}"
    return " ".join(words)


def _teaching(settings: Settings) -> list[str]:
    if not (found := teaching.outcome(settings)):
        return []
    scores = [f"  {line}" for line in aligned(teaching.dev_scores(found))]
    return ["On the dev part:", *scores, teaching.verdict(found), ""]


def summary(settings: Settings, nlp: Language, wheel: Path) -> list[str]:
    docs = [eg.reference for eg in models.read_examples(nlp, settings.part("test"))[:200]]
    spans = [s for d in docs for s in (d.sents if d.has_annotation("SENT_START") else [d[:]])]
    example = min(spans, key=lambda span: (not span.ents, abs(len(span) - _EXAMPLE_TOKENS)))
    example, given = example[: 3 * _EXAMPLE_TOKENS], given_annotation(nlp)
    if given:  # which the sentence alone may lack
        shown = nlp(unannotated(example.doc, given))[example.start : example.end].as_doc()
    else:
        shown = nlp(example.text.strip())
    needs = f"It tags Docs on which you have set {', '.join(f'token.{name}' for name in given)}."
    url = plugin_url()
    install = f"pip install {shlex.quote(str(wheel.absolute()))}"
    return [
        "",
        *_teaching(settings),
        *table(read_scores(settings.metrics), settings.target),
        *(
            ["Scores on synthetic data show that the workflow runs, and nothing about real text."]
            if settings.synthetic
            else []
        ),
        *(f"Warning: {caution}" for caution in Summary.read(settings).cautions),
        *(f"Borrows from {credit}" for credit in describe_credits(nlp.meta)),
        f"All scores: {settings.metrics}. Errors and clusters: {settings.report}",
        "",
        f"Example from the test part: {tagged(shown, settings.target)}",
        *([needs] if given else []),
        "",
        f"Load it here{f', after importing {settings.code}' if settings.code else ''}:",
        f'  nlp = spacy.load("{settings.model}")',
        f"Or in another environment, where pip also installs {PLUGIN} from {url}:"
        if url
        else f"Or in another environment, once you have installed {PLUGIN} there:",
        f"  {install}",
        f'  nlp = spacy.load("{module_name(settings.lang, settings.name)}")',
    ]
