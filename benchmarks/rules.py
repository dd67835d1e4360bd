"""Taggers from BC5CDR's term list and no labels, and what rules cost in speed.

python benchmarks/rules.py DATA_DIR [--only SECTION ...]
"""

import random
from pathlib import Path

import runs
import spacy
from accuracy import ROBERTA
from bench import BC5CDR, Bench, heading, row, score, spread

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.corpus.rules import read_rules
from spacy_hucrf.learning.rules.mixing import with_matches
from spacy_hucrf.learning.training import tagger_of
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.rules.matcher import Rules
from spacy_hucrf.model.rules.rule import REGEX, Rule
from spacy_hucrf.model.targets import ENTS

LISTS = {"All the terms": 1, "A random fifth": 5}
REGEXES = (r"\d+(\.\d+)? ?mg", r"\b[A-Z]{2,4}-\d+")


def _list(bench: Bench, one_in: int) -> Path:
    header, *terms = (bench.data / BC5CDR / "terms.tsv").read_text("utf-8").splitlines()
    with atomic(path := bench.work / f"terms-{one_in}.tsv") as draft:
        kept = random.Random(0).sample(terms, len(terms) // one_in)
        draft.write_text("\n".join([header, *kept]), "utf-8")
    return path


def terms(bench: Bench) -> None:
    heading("Test F1", "Matching", "No teacher", "The teacher", "Its student")
    test = bench.docs(BC5CDR, "test")
    for title, one_in in LISTS.items():
        path = _list(bench, one_in)
        rules = Rules.compiled(read_rules(path), spacy.blank("en"))
        matched = with_matches(rules, list(map(unannotated, test)), [])
        alone = runs.scores(bench, BC5CDR, rules=path)
        taught = runs.scores(bench, BC5CDR, rules=path, teacher=ROBERTA)
        cells = (spread(found, "test") for found in (alone, [taught[0]["teacher"]], taught))
        row(title, f"{score(matched, test, ENTS):.2f}", *cells)


def speed(bench: Bench) -> None:
    """One model, with and without its rules, on text that does not repeat."""
    from speed import news, race, show  # which leaves every library one thread

    path = _list(bench, 1)
    folder, listed = runs.packaged(bench, BC5CDR, rules=path), read_rules(path)
    regexes = [Rule("Chemical", REGEX, regex) for regex in REGEXES]
    entrants = {}
    for title, rules in {"No rules": [], "Terms": listed, "And regexes": listed + regexes}.items():
        nlp = spacy.load(folder)
        tagger_of(nlp).rules = Rules.compiled(rules, nlp.tokenizer) if rules else None
        entrants[title] = iter, nlp.pipe
    show("From text", race(news(bench), entrants), "No rules")


if __name__ == "__main__":
    Bench.main(__doc__, terms, speed)
