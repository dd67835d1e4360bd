"""What is amiss in the labelled data, though a model can still be trained on it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from spacy.matcher.levenshtein import levenshtein
from spacy.tokens import Doc

from ...corpus.known import letters
from ...corpus.labelled.report import label_counts
from ...model.intents import intent_counts
from ...model.targets import Target
from ...tools.judge.unseen import Unseen

MIN_EXAMPLES = 5  # of a label
_SLIP_SHARE = 0.25  # of the right spelling's count, that a misspelling's stays under
_LONG_LABEL = 6  # letters, from which no two labels are one slip apart by chance
_SHOWN = 8


def cautions(parts: Mapping[str, list[Doc]], target: Target) -> list[str]:
    """Of the labels, and of the intents if the training part has any."""
    labels = {part: label_counts(docs, target) for part, docs in parts.items()}
    intents = {part: intent_counts(docs) for part, docs in parts.items() if target.spans}
    kinds = {"label": labels, "intent": intents}
    return [x for kind, own in kinds.items() if own.get("train") for x in _of(kind, own, target)]


def _of(kind: str, counts: dict[str, Counter[str]], target: Target) -> list[str]:
    found = []
    learned = counts.pop("all", counts["train"])
    for part in filter(counts.__contains__, ("dev", "test")):
        if not counts[part].keys() & counts["train"].keys():
            found.append(
                f"The {part} part shares no {kind} with the training part, so its score means "
                f"nothing. It has {_listed(counts[part])}, and the training part has "
                f"{_listed(counts['train'])}. Use the same {kind}s in both, or label more data."
            )
    everywhere = sum(counts.values(), Counter[str]())
    rare = {x: learned[x] for x in everywhere if learned[x] < MIN_EXAMPLES}
    if rare:
        found.append(
            f"Too rare to learn, with under {MIN_EXAMPLES} examples in the training part: "
            f"{_listed(rare)}. Label more of each, or merge it with another {kind}."
        )
    return [*found, *itertools.islice(_misspellings(kind, everywhere, target), _SHOWN)]


def unruled(parts: Mapping[str, list[Doc]], of_rules: set[str], target: Target) -> Iterator[str]:
    """For a run that has rules and no training part."""
    for part, docs in parts.items():
        if own := {x: n for x, n in label_counts(docs, target).items() if x not in of_rules}:
            yield (
                f"The {part} part has labels that no rule has, which all count as missed: "
                f"{_listed(own)}. Use the same labels in both."
            )


def _listed(counts: Mapping[str, int]) -> str:
    shown = [f"{label} ({count:,})" for label, count in sorted(counts.items())[:_SHOWN]]
    more = f" and {len(counts) - _SHOWN:,} more" if len(counts) > _SHOWN else ""
    return (", ".join(shown) or "none") + more


def overlaps(rests: Mapping[str, Unseen]) -> Iterator[str]:
    for part, (_, total, seen, left_out) in rests.items():
        if not seen:
            continue
        if left_out == seen:
            outcome = f"The {part} score is on the rest."
        else:
            outcome = (
                f"No label is left without them, so the {part} score "
                + f"leaves out only the {left_out:,} exact copies, and " * bool(left_out)
                + "says nothing of text that is worded otherwise."
            )
        yield (
            f"The {part} and training parts overlap: {seen / total:.0%} of the {part} sentences "
            f"({seen:,} of {total:,}) have a copy or a near copy in the training part. {outcome}"
        )


def _misspellings(kind: str, counts: Counter[str], target: Target) -> Iterator[str]:
    # Tags such as NN and NNS, or PRP and PRP$, differ by one character on purpose.
    plain = {label: letters(label) if target.spans else label.casefold() for label in counts}
    for (right, many), (wrong, few) in itertools.combinations(counts.most_common(), 2):
        slip = target.spans and (few <= _SLIP_SHARE * many or len(right) >= _LONG_LABEL)
        if plain[right] == plain[wrong] != "" or (slip and _one_slip(plain[right], plain[wrong])):
            yield (
                f"The {kind} {wrong!r} ({few:,}) looks like a misspelling of {right!r} ({many:,}). "
                "They are learned apart: correct it if they are one."
            )


def _one_slip(right: str, wrong: str) -> bool:
    """A letter added, lost or changed, or two swapped. Numbered labels differ on purpose."""
    if len(right) < 3 or re.sub(r"\d", "", right) == re.sub(r"\d", "", wrong):
        return False
    distance = levenshtein(right, wrong, 2)
    return distance == 1 or (distance == 2 and sorted(right) == sorted(wrong))
