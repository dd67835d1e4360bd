"""A run's rules: their matches in the raw text, and the text that is to be labelled with them."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from spacy.tokens import Doc

from ...base import progress
from ...base.errors import HucrfError
from ...base.folders import files_in
from ...base.outputs import atomic
from ...base.records import read_record, write_record
from ...corpus import raw
from ...corpus.labelled import write_docs
from ...corpus.language import blank
from ...corpus.named import PARTS
from ...corpus.rules import read_rules
from ...corpus.tables import write_table
from ...learning.rules.survey import Survey, survey
from ...learning.teach.choose import Sieve, choose
from ...model.features.token_attributes import unannotated
from ...model.rules.matcher import Rules
from ...model.rules.rule import PATTERN, REGEX, TERM
from ..settings import Settings

WORDS = 150_000  # of raw text, that the rules label
_NAMED = 5  # rules in a message


def rule_files(s: Settings) -> list[Path]:
    return files_in(Path(s.rules)) if s.rules else []


def compiled_rules(s: Settings) -> Rules:
    return Rules.compiled(read_rules(s.rule_list), blank(s.tokenizing).tokenizer)


def prepare_rules(s: Settings) -> None:
    labelled = [s.part(part) for part in PARTS if s.part(part).exists()]
    s.stamps.run(
        "rules",
        lambda: _write(s, labelled),
        values=(s.tokenizing.config, s.raw_encoding, [path.name for path in rule_files(s)]),
        inputs=[*rule_files(s), *labelled, *raw.list_files(s.raw_text), s.code_file],
        outputs=[s.rule_list, s.rule_counts, s.surveyed, *[s.rule_text] * s.spreads_rules],
    )
    for line in about_the_rules(s):
        progress.say(progress.printable(line))


def _write(s: Settings, labelled: list[Path]) -> None:
    nlp = blank(s.tokenizing)
    sieve = Sieve(nlp, [], [doc for path in labelled for doc in raw.read_docs(path)])
    documents = partial(raw.read_documents, s.raw_text, s.raw_encoding)
    docs: Iterator[Doc] = map(sieve.tokenised, documents()) if s.raw else raw.read_docs(labelled[0])
    found = survey(read_rules(Path(s.rules), s.summary.labels), docs, nlp.tokenizer)
    if s.spreads_rules:
        text = list(map(unannotated, choose(documents, found.around, sieve, WORDS, None)))
        if not text:
            raise HucrfError(f"{s.raw} holds no text besides the labelled text. Give other text.")
        if not (s.summary.lengths or any(found.counts)):
            raise HucrfError(
                f"No rule of {s.rules} matches the first {found.n_words:,} words of {s.raw}, so "
                "there is nothing to learn from. Add terms that occur there, or check --lang."
            )
        write_docs(text, s.rule_text)
    with atomic(s.rule_list) as draft:
        draft.write_text("".join(f"{json.dumps(rule.as_record())}\n" for rule in found.rules))
    _write_counts(s, found)


def _write_counts(s: Settings, found: Survey) -> None:
    counted = sorted(zip(found.rules, found.counts, strict=True), key=lambda pair: -pair[1])
    kinds = [kind for kind in (TERM, REGEX, PATTERN) if any(x.kind == kind for x in found.rules)]
    rows = ([x.label, *(str(x) * (x.kind == kind) for kind in kinds), n] for x, n in counted)
    write_table(s.rule_counts, [["label", *kinds, "matches"], *rows])
    idle = [str(rule) for rule, n in counted if not n]
    record = {
        "rules": len(counted),
        "words": found.n_words,
        "idle": len(idle) and _some(idle),
        "ambiguous": len(found.ambiguous) and _some(found.ambiguous),
    }
    write_record(record | {"matching": len(counted) - len(idle)}, s.surveyed)


def _some(rules: list[str]) -> str:
    more = f" and {len(rules) - _NAMED:,} more" * (len(rules) > _NAMED)
    return ", ".join(f"{rule:.40}" for rule in rules[:_NAMED]) + more


def about_the_rules(s: Settings) -> list[str]:
    found = read_record(s.surveyed)
    lines = [
        f"{found['matching']:,} of {found['rules']:,} rules match in {found['words']:,} words. "
        f"{s.rule_counts} counts the matches of each."
    ]
    if found["idle"]:
        lines.append(f"No match: {found['idle']}.")
    if found["ambiguous"]:
        lines.append(
            f"Listed under several labels, and so left to the model: {found['ambiguous']}."
        )
    return lines
