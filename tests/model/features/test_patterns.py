"""Patterns whose matches span tokens."""

import random

import numpy as np
import pytest
import spacy
import toy
from spacy.training import Example

from spacy_hucrf.model.features.patterns import SpanningPatterns

NUMBER = r"\d{3}-\d{2}-\d{4}"


def marked(pattern, *documents):
    """A document is a string, with | between tokens that have no space between them."""
    docs = [text.replace("|", "| ").split(" ") for text in documents]
    tokens = [token for doc in docs for token in doc]
    words = np.array([token.removesuffix("|") for token in tokens], object)
    spaces = np.array([not token.endswith("|") for token in tokens])
    marks = SpanningPatterns({"p": pattern}).find(words, spaces, list(map(len, docs)))
    return " ".join(words[marks["p"]])


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (NUMBER, "is 123|-|45|-|6789|.", "123 - 45 - 6789"),
        (rf"^{NUMBER}$|^\d{{9}}$", "is 123|-|45|-|6789", "123 - 45 - 6789"),
        (rf"(\A{NUMBER}\Z)", "is 123|-|45|-|6789", "123 - 45 - 6789"),
        (r"[$^]\$[^ a]+", "is ^|$|5 a", "^ $ 5"),
        (r"\d{5}(-\d{4})?", "at 12345|-|6789 1234", "12345 - 6789"),
        (f"(?i)^{NUMBER}$", "is 123|-|45|-|6789|.", "123 - 45 - 6789"),
        (NUMBER, "SSN:123|-|45|-|6789", "SSN:123 - 45 - 6789"),
        (NUMBER, "号|码|123|-|45|-|6789|是", "123 - 45 - 6789"),
        (NUMBER, "is 123 - 45 - 6789 .", "123 - 45 - 6789"),
        (NUMBER, "is 123 - 45 - 6789|.", ""),
        (NUMBER, "is 0123|-|45|-|6789 or 123|-|45|-|67890", ""),
        (r"\(\d{3}\) \d{3}-\d{4}", "on (|555|) 123|-|4567|, please", "( 555 ) 123 - 4567"),
        (r"\d+ ?mg", "take 5 mg or 10|mg", "5 mg 10 mg"),
        (r".*ing", "he is (|running|) now", ""),
        (r"x*", "a|b c", ""),
    ],
)
def test_which_tokens_are_in_a_match(pattern, text, expected):
    assert marked(pattern, text) == expected


def test_a_match_is_found_anywhere_in_a_long_text_and_never_across_two():
    assert marked(NUMBER, "so 123|-|45|-|6789 " * 3000 + "end") == " ".join(
        ["123 - 45 - 6789"] * 3000
    )
    assert marked(r"\d\s?\d", "a|b 1", "2 a|b") == ""


def test_a_model_learns_what_only_the_pattern_shows():
    """Digits read as 0 in every other attribute."""
    rng, nlp = (
        random.Random(0),
        toy.blank(templates=["base.v1", "regex:id[0]"], patterns={"id": r"9\d\d-\d\d-\d{4}"}),
    )
    examples = []
    for first in rng.choices([9, 9, 1, 4], k=60):
        text = f"call {first}{rng.randrange(10, 99)}-45-{rng.randrange(1000, 9999)} now"
        entities = [(5, 16, "ID")] * (first == 9)
        examples.append(Example.from_dict(nlp.make_doc(text), {"entities": entities}))
    toy.train(nlp, examples)
    toy.pipe(nlp).compact()
    nlp = toy.copy_of(nlp)
    assert toy.ents(nlp("call 987-65-4321 now")) == [("987-65-4321", "ID")]
    assert toy.ents(nlp("call 187-65-4321 now")) == []
    words = [token.text for token in spacy.blank("en")("call 987-65-4321 now")]
    assert toy.pipe(nlp).tag_words([words]) == [["O", "B-ID", *["I-ID"] * 4, "O"]]
    reasons = toy.pipe(nlp).explain(nlp.make_doc("call 987-65-4321 now"))[2].reasons
    assert (reasons[0].template, reasons[0].words) == ("regex:id[0]", "-")
