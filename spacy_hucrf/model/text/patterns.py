"""What one of spaCy's rule-based tokenizers goes by, in a form that needs no spaCy."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

Piece = str | tuple[str, str]  # a token's text or, where a special case gives it one, also its norm
Function = Callable[..., Any] | None
METHODS = {
    "prefix_search": "search",
    "suffix_search": "search",
    "infix_finditer": "finditer",
    "token_match": "match",
    "url_match": "match",
}
_ORTH, _NORM = 65, 67  # spaCy's numbers for them, which its files hold


class Patterns(NamedTuple):
    """cases: the pieces of each special case. The rest are as a Tokenizer has them."""

    cases: dict[str, list[Piece]]
    faster_heuristics: bool
    prefix_search: Function
    suffix_search: Function
    infix_finditer: Function
    token_match: Function
    url_match: Function

    @classmethod
    def of(cls, tokenizer: Any) -> "Patterns":
        cases = _cases(tokenizer.rules, tokenizer.vocab.strings.as_string)
        return cls(cases, tokenizer.faster_heuristics, *(getattr(tokenizer, x) for x in METHODS))

    @classmethod
    def read(cls, path: Path) -> "Patterns":
        """From the file `tokenizer` of a saved pipeline."""
        import msgpack  # srsly's own copy of it takes longer to import than a line takes to tag

        saved = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
        functions = (
            None if saved[name] is None else getattr(re.compile(saved[name]), method)
            for name, method in METHODS.items()
        )
        return cls(_cases(saved["exceptions"], str), saved["faster_heuristics"], *functions)


def _cases(rules: Mapping[str, list[dict]], spell: Callable[[Any], str]) -> dict[str, list[Piece]]:
    def piece(token: dict) -> Piece:
        named = {key.upper() if isinstance(key, str) else key: x for key, x in token.items()}
        text, norm = str(named.get(_ORTH) or named["ORTH"]), named.get(_NORM) or named.get("NORM")
        return (text, spell(norm)) if norm else text

    return {string: list(map(piece, tokens)) for string, tokens in rules.items()}
