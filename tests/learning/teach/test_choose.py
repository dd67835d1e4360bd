import json
import textwrap

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_hucrf.corpus import raw
from spacy_hucrf.learning.teach.choose import Sieve, choose

NLP = spacy.blank("en")
TRAIN = [NLP(f"The striker scored {n} goals in the final match.") for n in range(20)]
HELD_OUT = "She didn't score in Tuesday's well-attended match, the coach said."


def chosen(documents, budget=1000, doubt=None, held_out=()):
    docs = choose(lambda: documents, TRAIN, Sieve(NLP, TRAIN, list(held_out)), budget, doubt)
    return [doc.text.strip() for doc in docs]


def test_records_docs_and_short_files_among_several_are_documents(tmp_path):
    (tmp_path / "a.txt").write_text("One.\nTwo.")
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": "Three.\nFour."}) + "\n")
    DocBin(docs=[NLP("Five. Six.")]).to_disk(tmp_path / "c.spacy")
    (tmp_path / "d.txt").write_text("A line of a collection.\n" * 5000)
    found = list(map(str, raw.read_documents([tmp_path], "utf-8")))
    assert found[:3] == ["One.\nTwo.", "Three.\nFour.", "Five. Six."]
    assert found[3:] == ["A line of a collection."] * 5000
    assert list(raw.read_documents([tmp_path / "a.txt"], "utf-8")) == ["One.", "Two."]


def test_the_budget_goes_to_text_like_the_training_text_and_none_to_copies():
    sport = [f"{name} scored in the final." for name in ("Ann", "Bo", "Cy")]
    other = [f"Shares of firm {name} fell | | | {i}" for i, name in enumerate("abcdefgh")]
    documents = [*other, *sport, *map(str.upper, sport), *sport, TRAIN[0].text, "", "- - -"]
    assert sorted(chosen(documents, 18)) == sport
    assert len(chosen(documents)) == len(sport) + len(other)


def test_half_the_budget_goes_to_what_the_first_model_doubts():
    names = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]
    documents = [f"{name} scored in the final." for name in names]

    def doubt(docs):
        return np.array([doc[0].text == "Flo" for doc in docs], float)

    assert chosen(documents, 12) == documents[:2]
    assert chosen(documents, 12, doubt) == [documents[0], documents[-1]]


def test_random_strings_do_not_win_by_being_doubted():
    names = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
    documents = [*(f"{name} scored in the final." for name in names), "Zx7#%Q Kv/=7x"]

    def doubt(docs):
        return np.array([not doc[0].is_alpha for doc in docs], float)

    assert chosen(documents, 24, doubt) == documents[:4]


def test_a_document_stays_whole_unless_none_fits():
    long, short = "Ann scored. Bo scored.\nCy scored", "Rain fell."
    assert chosen([long], 8) == ["Ann scored. Bo scored. Cy scored"]
    assert chosen([long, short], 7) == [short]
    assert chosen([long], 7) == ["Ann scored. Bo scored."]
    assert chosen([f"{long}. " * 9, "Hi"], 12) == ["Hi", "Ann scored. Bo scored. Cy scored."]
    assert chosen([long], 2) == ["Ann scored"]


@pytest.mark.parametrize(
    "copy",
    [
        HELD_OUT,
        HELD_OUT.upper(),
        "She did n't score in Tuesday 's well - attended match , the coach said .",
        "She didn’t score in Tuesday’s\nwell-attended match, the coach said.",
        f'OSLO (AP) - "{HELD_OUT}"',
    ],
)
@pytest.mark.parametrize("held_out", [HELD_OUT, f"It rained. {HELD_OUT} Then it stopped."])
def test_held_out_text_is_left_out_however_it_is_written(copy, held_out):
    documents = [copy, f"Ann scored.\n{copy}\nBo did not."]
    assert chosen(documents, held_out=[NLP(held_out)]) == ["Ann scored. Bo did not."]


def test_a_short_held_out_sentence_matches_only_whole():
    held_out = [Doc(NLP.vocab, ["play", "jazz"])]
    assert chosen(["Play jazz!", "play jazz loudly"], held_out=held_out) == ["play jazz loudly"]


def test_the_lines_of_wrapped_held_out_text_are_left_out():
    long = HELD_OUT.replace("said.", "told reporters, who had waited for hours in the rain outside")
    lines = textwrap.wrap(long, 45)
    assert chosen([*lines, "Ann scored."], held_out=[NLP(long)]) == ["Ann scored."]
    assert chosen(["\n".join(["Ann scored.", *lines])], held_out=[NLP(long)]) == ["Ann scored."]


def test_a_short_chinese_sentence_is_found_within_another():
    nlp = spacy.blank("zh")
    sieve = Sieve(nlp, [], [Doc(nlp.vocab, ["流域", "面积", "3354.7", "平方公里"], [False] * 4)])
    assert sieve("你好。\n他说:流域面积3354.7平方公里").text.strip() == "你好。"
