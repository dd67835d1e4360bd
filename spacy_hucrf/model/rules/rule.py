"""One rule, as its user wrote it."""

import json
from typing import Any, NamedTuple

TERM, REGEX, PATTERN = "term", "regex", "pattern"
ANY, EXACT, CAPITAL = CASES = "any", "exact", "capital"
_ACRONYM = 5  # letters, up to which a term in capitals may be another word in lower case


class Rule(NamedTuple):
    """value: a string or, for a PATTERN, spaCy's list of tokens

    case: one of CASES, if it has been chosen for a term
    """

    label: str
    kind: str
    value: Any
    case: str = ""

    def __str__(self) -> str:
        return json.dumps(self.value, ensure_ascii=False) if self.kind == PATTERN else self.value

    @property
    def case_in_force(self) -> str:
        is_acronym = self.value.isupper() and sum(map(str.isalpha, self.value)) <= _ACRONYM
        return self.case or (EXACT if is_acronym else ANY)

    def as_record(self) -> dict[str, Any]:
        case = {"case": self.case} if self.case else {}
        return {"label": self.label, self.kind: self.value, **case}
