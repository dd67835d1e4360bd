"""What a pipeline has borrowed, in spaCy's `meta["sources"]`."""

from collections.abc import Mapping
from typing import Any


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


def describe_credits(meta: Mapping[str, Any]) -> list[str]:
    return [
        f"{source['name']} ({source['use']}; licence: {source['license']})"
        for source in meta.get("sources") or []
        if isinstance(source, dict) and "use" in source
    ]
