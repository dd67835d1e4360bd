"""Snips JSON, where an utterance is a list of pieces of text and some pieces have a slot."""

from collections.abc import Iterator
from typing import Any

from .intents import spelt
from .json_file import is_json
from .source import Mention, Passage, Source


def _intents(source: Source) -> dict[str, list[Any]]:
    """The utterances by intent, of a file from the benchmark or from Snips NLU."""
    match source.json:
        case [(_, {"intents": dict(intents)})]:
            found = {k: v.get("utterances") for k, v in intents.items() if isinstance(v, dict)}
        case [(_, dict(intents))]:
            found = intents
        case _:
            found = {}
    return {name: each for name, each in found.items() if isinstance(each, list)}


def _pieces(utterance: Any) -> list[dict[str, Any]] | None:
    pieces = utterance.get("data") if isinstance(utterance, dict) else None
    sound = isinstance(pieces, list) and all(
        isinstance(piece, dict) and isinstance(piece.get("text"), str) for piece in pieces
    )
    return pieces if sound else None


def is_snips(source: Source) -> bool:
    return is_json(source) and any(each and _pieces(each[0]) for each in _intents(source).values())


def read_snips(source: Source) -> Iterator[Passage]:
    source.report.format = "Snips JSON"
    intents = _intents(source)
    source.unit = "utterance"
    utterances = ((name, utterance) for name, each in intents.items() for utterance in each)
    for number, (name, utterance) in enumerate(utterances, 1):
        if (pieces := _pieces(utterance)) is None:
            raise source.error(number, 'expected {"data": [{"text": ...}]}. Mend or delete it.')
        mentions, start = [], 0
        for piece in pieces:
            end = start + len(piece["text"])
            label = piece.get(str(source.options.tag_column or "slot_name")) or piece.get("entity")
            if label and start < end:
                mentions.append(Mention(start, end, str(label), piece["text"]))
            start = end
        text = "".join(piece["text"] for piece in pieces)
        yield Passage(text, mentions, number, intent=spelt(source, number, name))
