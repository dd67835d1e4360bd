"""What is wrong with a regular expression or a token pattern."""

import re
import warnings
from typing import Any

from ..features.patterns import for_running_text
from .rule import REGEX

# All that is known of a token before any component has run.
_OF_SPELLING = re.compile(r"ORTH|TEXT|LOWER|NORM|SHAPE|LENGTH|SPACY|OP|LIKE_\w+|IS_(?!SENT)\w+")


def fault_of(kind: str, value: Any) -> str | None:
    """With its cure."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _fault_of_regex(value) if kind == REGEX else _fault_of_pattern(value)
    except (re.error, OverflowError, RecursionError) as error:
        return f"the regular expression is not valid ({error}). Put \\ before a literal ( [ + or *."


def _fault_of_regex(value: Any) -> str | None:
    if not isinstance(value, str):
        return "a regular expression must be a string. Put it in quotes."
    if for_running_text(value).fullmatch(""):
        return "the regular expression matches empty text. Write + for *, or drop a ?."
    return None


def _fault_of_pattern(value: Any) -> str | None:
    from spacy.schemas import validate_token_pattern

    if not (value and isinstance(value, list) and all(isinstance(x, dict) for x in value)):
        return 'a pattern is a string, or a list of tokens, as in [{"LOWER": "new"}, {}].'
    if errors := validate_token_pattern(value):
        return f"spaCy does not accept the pattern ({errors[0]}). Check its keys and values."
    for name, wanted in (item for token in value for item in token.items()):
        if not _OF_SPELLING.fullmatch(name.upper()):
            return f"the pattern reads {name}, which raw text lacks. Match by spelling alone."
        regex = isinstance(wanted, dict) and wanted.get("REGEX", wanted.get("regex"))
        if isinstance(regex, str):
            re.compile(regex)
    return None
