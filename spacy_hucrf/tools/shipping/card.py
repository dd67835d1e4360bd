"""The model card: a package's README, written from its meta."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.language import Language

from ...model.text.absent import takes_text
from ...pipeline.needs import given_annotation
from .metadata import SCORED_ON, taggers_of

_HASHED = (
    "The tagger holds no word in clear. It holds 64-bit hashes of the words of its labelled text, "
    "of the words that recur in its raw text, of their pairs and parts, and of its lexicons' "
    "entries, with every digit read as 0. The hash has no secret, so anyone can test whether a "
    "guessed word, such as a name or an e-mail address, was there, and see how it is tagged."
)
_RULES = (
    "It holds its rules too: terms as such hashes, with their digits, and regular expressions and "
    "token patterns in clear."
)


def model_card(nlp: Language) -> str:
    meta = nlp.meta
    name = f"{meta['lang']}_{meta['name']}"
    components = (
        [each + " (disabled)" * (each in nlp.disabled), _labels_of(pipe)]
        for each, pipe in nlp.components
    )
    sources = [x if isinstance(x, dict) else {"name": x} for x in meta.get("sources") or []]
    columns = ("name", "use", "author", "license", "url")
    parts = [
        f"# `{name}` {meta['version']}",
        _text(meta["description"]),
        f'```python\nimport spacy\n\nnlp = spacy.load("{name}")\n```',
        *_needs(nlp),
        "## Components",
        _table(["Name", "Labels"], components),
        "## Scores",
        *_scores(meta),
        "## Sources and terms",
        f"Licence: {_text(meta['license'] or 'none is stated')}. The terms of the text that it "
        "learned from may apply.",
        _table(
            ["Source", "Used as", "By", "Licence", "Address"],
            ([source.get(key) or "" for key in columns] for source in sources),
        )
        * bool(sources),
        _text(meta.get("notes", "")),
        "## What it holds of that text",
        _HASHED,
        _RULES * any(tagger.rules for tagger in taggers_of(nlp).values()),
        "Other components keep what they store, such as a ruler's patterns, in clear."
        * (len(taggers_of(nlp)) < len(nlp.components)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _labels_of(pipe: object) -> str:
    labels, intents = (", ".join(getattr(pipe, name, ())) for name in ("labels", "intents"))
    return f"{labels or 'None'}. Intents: {intents}" if intents else labels


def _needs(nlp: Language) -> list[str]:
    given = ", ".join(f"token.{name}" for name in given_annotation(nlp))
    lines = [f"It needs spaCy {nlp.meta['spacy_version']} and the package spacy-hucrf."]
    lines += [f"It tags Docs on which you have set {given}."] * bool(given)
    lines += ["Plain text needs the language's tokenizer package too."] * (not takes_text(nlp))
    return [_text(" ".join(lines))]


def _scores(meta: Mapping[str, Any]) -> list[str]:
    scores = meta["performance"]
    totals = [[key, f"{100 * x:.2f}"] for key, x in scores.items() if isinstance(x, int | float)]
    if SCORED_ON in meta:
        method = f"Measured on {_text(meta[SCORED_ON])}. Expect less on other kinds of text."
    else:
        method = "The tagger has not been scored: `hucrf package --data FILE` does that."
    if len(meta["pipeline"]) > 1:
        method += " Scores of a kind that no `hucrf_tagger` gives came with the other components."
    parts = [method, _table(["Score", "Percent"], totals) * bool(totals)]
    for key, by_label in scores.items():
        if key.startswith(("ents_", "spans_")) and key.endswith("_per_type") and by_label:
            rows = ([x, *(f"{100 * by_label[x][y]:.2f}" for y in "prf")] for x in sorted(by_label))
            parts.append(_table([_text(key), "Precision", "Recall", "F1"], rows))
    return parts


def _table(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _text(value: object) -> str:
    """On one line, and with nothing that Markdown would take for markup."""
    return re.sub(
        r"[\\`*\[\]<>|&#~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split())
    )
