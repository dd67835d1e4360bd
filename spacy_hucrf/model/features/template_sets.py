"""Named sets of templates. A released one never changes: add a new version instead."""

_BASE = [
    "word[0]",
    "lower[-2,-1,0,1,2]",
    "shape[-2,-1,0,1,2]",
    *(f"{affix}{size}[0]" for affix in ("prefix", "suffix") for size in (1, 2, 3, 4)),
    "suffix3[-1,1]",
    "lower[-1]&lower[0]",
    "lower[0]&lower[1]",
    "shape[-1]&shape[0]&shape[1]",
]
_FROM_RAW_TEXT = [
    "cluster64[-1,0,1]",
    "cluster256[0]",
    "cluster1000[-2,-1,0,1,2]",
    "casing[-1,0,1]",
    "vector[-2,-1,0,1,2]",
    "pipeline_vector[-1,0,1]",
]
_DOCUMENT = [
    "shape[mention-1,mention,mention+1]",
    "cluster64[mention-1,mention+1]",
    "cluster256[mention-1,mention+1]",
]
_LONG_PARTS = [f"{x}[0]" for x in ("prefix5", "prefix6", "suffix5", "suffix6", "chars4", "chars5")]
_WORD_BESIDE_CLUSTER = ["cluster64[-1]&lower[0]", "lower[0]&cluster64[1]"]


def _bags(reach: int) -> list[str]:
    return [f"{name}[-{reach}..-1,1..{reach}]" for name in ("lower", "vector")]


TEMPLATE_SETS: dict[str, list[str]] = {
    "base.v1": _BASE,
    "ner.v1": [*_BASE, *_FROM_RAW_TEXT, "chars3[0]", *_DOCUMENT],
    "pos.v1": [*_BASE, *_FROM_RAW_TEXT, "chars3[0]", *_bags(4), *_WORD_BESIDE_CLUSTER],
    "slots.v1": [*_BASE, *_FROM_RAW_TEXT, *_bags(14)],
    "ner.v2": ["ner.v1", "line_start[0,1]"],
    "slots.v2": ["slots.v1", "line_start[0,1]"],
    "spans.v1": ["ner.v2", *_LONG_PARTS],
}
