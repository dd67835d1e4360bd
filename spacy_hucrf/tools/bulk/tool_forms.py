"""The forms of output that annotation tools read."""

import re
from bisect import bisect_left
from typing import Any

from ...corpus.labelled.layout import EVERY_TAG_NAME, TOKEN_NAMES, plain_name
from ...corpus.labelled.mentions import holds_spans
from ...corpus.labelled.offsets import ASTRAL, UNIT_KEY
from ...corpus.labelled.verdicts import field_verdict
from .forms import Form, Jsonl, json_line
from .tagging import Tagged

# With these, an annotation tool or `convert` would take the record for something else.
_RESERVED = {
    *("spans", "entities", "ents", "label", "labels", "relations", "comments", "sentence", "data"),
    *("annotations", "completions", "predictions", *TOKEN_NAMES, *EVERY_TAG_NAME),
}
_VERDICTS = ("answer", "_view_id", "_input_hash", "_task_hash")
_RETURN = re.compile(r"\r(?=\r*\n)")


class _BesideFields(Form):
    """Its annotation stands among the record's own fields."""

    def is_misread(self, key: str, value: object) -> bool:
        listed = plain_name(key) in _RESERVED and isinstance(value, list | dict)
        return listed or key in _VERDICTS or holds_spans(value) or bool(field_verdict(key, value))


class Prodigy(_BesideFields, Jsonl):
    confidence_key = "score"


class Doccano(_BesideFields):
    """It counts UTF-16 units, and may count \\r\\n as one. So that is written as \\n."""

    def one(self, tagged: Tagged, number: int) -> str:
        text = tagged.text
        wide = [match.start() for match in ASTRAL.finditer(text)]
        gone = [match.start() for match in _RETURN.finditer(text)]

        def moved(at: int) -> int:
            return at + bisect_left(wide, at) - bisect_left(gone, at)

        own: dict[str, Any] = {
            "text": _RETURN.sub("", text),
            "label": [(moved(x.start), moved(x.end), x.label) for x in tagged.found],
        } | ({UNIT_KEY: "utf-16"} if wide else {})
        if self.has_intents:  # an older `intent` would be read back in place of a corrected class
            own["cats"] = list(filter(None, [tagged.found.intent]))
            own |= {"intent": None} if "intent" in tagged.fields else {}
        return json_line(self.record(tagged, own))


class LabelStudio(Form):
    """For its template for named entities: <Labels name="label" toName="text">.

    An intent is for <Choices name="intent" toName="text">.
    """

    around = b"[\n", b"\n]\n"

    def one(self, tagged: Tagged, number: int) -> str:
        results = [
            {
                "id": f"{number}-{i}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {
                    "start": x.start,
                    "end": x.end,
                    "text": tagged.text[x.start : x.end],
                    "labels": [x.label],
                },
            }
            | ({} if x.confidence is None else {"score": x.confidence})
            for i, x in enumerate(tagged.found)
        ]
        if intent := tagged.found.intent:
            choice = {"from_name": "intent", "to_name": "text", "type": "choices"}
            value: Any = {"value": {"choices": [intent]}, "score": tagged.found.intent_confidence}
            results.append({"id": f"{number}-intent", **choice, **value})
        predictions = [{"model_version": "hucrf_tagger", "result": results}]
        task = {"data": self.record(tagged, {}), "predictions": predictions}
        return ",\n" * (number > 1) + json_line(task).removesuffix("\n")
