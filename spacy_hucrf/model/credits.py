"""What a pipeline has borrowed, in spaCy's `meta["sources"]`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

TEACHER_RECORD = "teacher.json"
LABELLED_DATA = "labelled data"


def add_credit(meta: dict[str, Any], credit: Mapping[str, str], use: str) -> None:
    """credit: a `name`, a `license` and perhaps a `url`. use: what was taken."""
    entry, sources = {**credit, "use": use}, meta.get("sources") or []
    meta["sources"] = sources if entry in sources else [*sources, entry]


def pipeline_credit(meta: Mapping[str, Any]) -> dict[str, str]:
    """The credit for a spaCy pipeline with this meta."""
    return {
        "name": f"{meta['lang']}_{meta.get('name')} {meta.get('version')}",
        "license": meta.get("license") or "unknown",
    } | ({"url": meta["url"]} if meta.get("url") else {})


def borrowed(meta: Mapping[str, Any]) -> list[dict[str, str]]:
    """The sources that `add_credit` has listed."""
    listed = (x for x in meta.get("sources") or [] if isinstance(x, dict) and "use" in x)
    return [{key: str(value) for key, value in source.items()} for source in listed]


def describe_credits(meta: Mapping[str, Any]) -> list[str]:
    return [
        f"{source['name']} ({source['use']}; licence: {source['license']})"
        for source in borrowed(meta)
        if source["use"] != LABELLED_DATA
    ]


def credit_teacher(meta: dict[str, Any], corpus: Path) -> None:
    """Name the outside model or file that labelled a corpus, if `hucrf teach` wrote it."""
    record = corpus / TEACHER_RECORD
    if record.is_file() and (credit := json.loads(record.read_bytes()).get("credit")):
        add_credit(meta, credit, "teacher")
