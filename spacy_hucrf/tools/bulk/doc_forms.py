"""The forms of output that are made from `Doc`s."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from ...model.nesting import in_layers
from ..drawing import drawn
from . import docbins
from .forms import Form
from .tagging import Tagged

_PAGE = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tagged text</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
section { border-bottom: 1px solid #e4e7eb; padding: .6rem 0; overflow-wrap: break-word }
small { color: #5f6b78 }
</style>
</head>
<body>
"""


class Conll(Form):
    """Each layer of spans has a column of tags, and then each has one of confidences."""

    needs_docs = True

    def one(self, tagged: Tagged, number: int) -> str:
        doc, entities = tagged.as_doc, self.target.spans
        layers = in_layers((x.first, x.stop, x.label, x.confidence) for x in tagged.found)
        layers += [[]] * (self.n_layers - len(layers))
        tags = [["O" if entities else self.target.unknown_tag] * len(doc) for _ in layers]
        sure = [["_"] * len(doc) for _ in layers]
        for own, probabilities, layer in zip(tags, sure, layers, strict=True):
            for first, stop, label, p in layer:
                own[first:stop] = [f"I-{label}"] * (stop - first)
                own[first] = f"B-{label}" if entities else label
                probabilities[first:stop] = ["_" if p is None else str(p)] * (stop - first)
        cells = map("\t".join, zip(*tags, *sure * self.confidence, strict=True))
        columns: Any = ["ORTH", "SENT_START"]
        lines: list[str] = []
        breaks = False
        for (key, start), row in zip(doc.to_array(columns).tolist(), cells, strict=True):
            word = doc.vocab.strings[key]
            breaks |= start == 1 or "\n" in word
            if word := " ".join(word.split()):
                if breaks and lines and not (entities and "\tI-" in f"\t{row}"):
                    lines.append("\n")
                lines.append(f"{word}\t{row}\n")
                breaks = False
        if lines and (intent := tagged.found.intent):  # a request stays in one piece
            lines = [f"# intent = {' '.join(intent.split())}\n", *(x for x in lines if x != "\n")]
        return "".join(lines) + "\n" * bool(lines)


class Html(Form):
    needs_docs = True  # for the direction of writing
    around = _PAGE.encode(), b"</body>\n</html>\n"

    def one(self, tagged: Tagged, number: int) -> str:
        ents = [{"start": x.start, "end": x.end, "label": x.label} for x in tagged.found]
        marked = drawn(tagged.text, ents, tagged.as_doc.vocab.writing_system)
        fields = tagged.fields | self.intent_fields(tagged.found)
        about = " · ".join(f"{key}: {value!s:.200}" for key, value in fields.items())
        return f"<section><small>{escape(about)}</small>\n{marked}</section>\n"


class DocBins(Form):
    needs_docs = True

    def render(self, batch: list[Tagged], first: int) -> bytes:
        # User data is slow to read back, so a plain file's line numbers do not earn it.
        return docbins.pack(batch, self.confidence or self.columns != ("file", "line"))

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        return docbins.joined(rendered)
