"""What a reader understood of a file, for the user to check."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np
from spacy.tokens import Doc

from ...model.features.token_attributes import spell_from
from ...model.intents import intent_counts
from ...model.targets import Target

_EXAMPLES_SHOWN = 3
_BEGIN = 3  # ENT_IOB of an entity's first token


@dataclass
class Report:
    source: str = ""
    format: str = ""
    columns: str = ""
    scheme: str = ""
    docs: int = 0
    sentences: int = 0
    tokens: int = 0
    unknown: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    intents: Counter[str] = field(default_factory=Counter)
    overlaps: int = 0  # the spans that only the target `spans` would keep
    notes: dict[str, list[str]] = field(default_factory=dict)

    def note(self, what: str, example: str) -> None:
        """Record one case of something that was mended, skipped or left unknown."""
        self.notes.setdefault(what, []).append(example)

    def count(self, docs: Sequence[Doc], target: Target) -> None:
        columns: Any = [target.columns[0], target.columns[-1], "SENT_START"]
        known, label, start = np.concatenate([doc.to_array(columns) for doc in docs]).T
        counted = label[known == _BEGIN] if target.spans else label[known != 0]
        counts = Counter(counted.tolist())
        self.labels = Counter(dict(zip(spell_from(docs, [*counts]), counts.values(), strict=True)))
        if target.nests:
            self.labels = Counter(mark.label for doc in docs for mark in target.marks(doc))
        self.docs = len(docs)
        start[np.cumsum([0, *map(len, docs[:-1])])] = 1
        self.sentences = int((start == 1).sum())
        self.tokens = len(known)
        self.unknown = int((known == 0).sum())
        if target.spans:
            self.intents = intent_counts(docs)
            self._note_lookalikes(self.labels)
            self._note_lookalikes(self.intents)

    def _note_lookalikes(self, labels: Counter[str]) -> None:
        first: dict[str, str] = {}
        for label in labels:
            twin = first.setdefault(re.sub(r"[\W_]", "", normalize("NFKC", label)).lower(), label)
            if twin != label:
                self.note("labels that look alike, kept apart", f"{twin!r} and {label!r}")

    def __str__(self) -> str:
        rows = {
            "format": self.format,
            "columns": self.columns,
            "scheme": self.scheme,
            "size": f"{self.docs:,} docs, {self.sentences:,} sentences, {self.tokens:,} tokens",
            "labels": _by_count(self.labels) or "none",
            "intents": _by_count(self.intents),
            "unknown": f"{self.unknown:,} tokens have no label" if self.unknown else "",
        }
        lines = [self.source]
        for name, value in rows.items():
            lines += textwrap.wrap(
                value,
                100,
                initial_indent=f"  {name:<9}",
                subsequent_indent=" " * 11,
                break_on_hyphens=False,
            )
        for what, examples in self.notes.items():
            lines.append(f"  note     {what}: {len(examples):,}")
            lines += [f"{'':13}{example}" for example in examples[:_EXAMPLES_SHOWN]]
        return "\n".join(lines)


def _by_count(counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{label}={n}" for label, n in ranked)


def has_labels(docs: Sequence[Doc], target: Target) -> bool:
    """Intents count too."""
    return bool((target.spans and intent_counts(docs)) or label_counts(docs, target))


def label_counts(docs: Sequence[Doc], target: Target) -> Counter[str]:
    report = Report()
    if docs:
        report.count(docs, target)
    return report.labels
