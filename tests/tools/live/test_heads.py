"""Intents, and marks that overlap."""

from pathlib import Path

import pytest
import srsly
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.model.targets import Mark
from spacy_hucrf.tools.live.store import INTENTS

CLUB = [Mark(0, 11, "ORG"), Mark(0, 4, "LOC")]


def intents(user):
    return {x["name"]: x["marks"] for x in user.desk.state()["intents"]}


def test_intents_alone_are_saved_learned_and_renamed(opened):
    with opened(labels="", intents="buy,fly") as user:
        for word, intent in {"buy": "buy", "flew": "fly"}.items():
            for passage in user.search(word)[:4]:
                user.desk.answer(passage["key"], [], [], None, intent)
        user.wait()
        guessed = user.search("flew")[0]
        assert (guessed["intent"], guessed["guessed"]) == ("fly", True)
        user.desk.change_label("fly", "travel", INTENTS)
        assert user.desk.tried(toy.TEXT)["intent"] == "travel"
    assert read_labelled("labels.jsonl", "ents").report.intents == {"buy": 4, "travel": 4}
    with opened(labels="", intents="buy,fly") as user:
        assert intents(user) == {"buy": 4, "travel": 4}
        user.desk.change_label("buy", None, INTENTS)
    assert read_labelled("labels.jsonl", "ents").report.intents == {"travel": 4}


def test_an_answer_can_lose_its_intent(opened):
    with opened(intents="buy") as user:
        key = user.next()["key"]
        version = user.desk.answer(key, [], user.labels, None, "buy")
        assert (user.desk.opened(key)["intent"], user.desk.opened(key)["guessed"]) == ("buy", False)
        user.desk.answer(key, [], user.labels, version)
        assert intents(user) == {"buy": 0}


def test_marks_overlap_only_under_the_target_spans_which_the_answers_then_keep(opened):
    Path("clubs.txt").write_text("Oslo United won\nRome United lost\nLima United drew\n")
    with opened("clubs.txt", labels="ORG,LOC") as user, pytest.raises(HucrfError, match="overlap"):
        user.answer(marks=CLUB)
    with opened("clubs.txt", labels="ORG,LOC", target="spans") as user:
        user.answer(marks=CLUB), user.answer(marks=CLUB)
    with opened("clubs.txt", labels="") as user:
        assert sorted(user.guesses("Lima United drew")) == [("Lima", "LOC"), ("Lima United", "ORG")]
    with pytest.raises(HucrfError, match="Drop --target"), opened("clubs.txt", target="ents"):
        pass


def test_another_tools_intents_and_overlaps_are_taken_over(opened):
    texts = [f"{city} United won. Good" for city in ("Oslo", "Rome", "Lima")]
    srsly.write_jsonl(
        "labels.jsonl", ({"text": x, "label": CLUB, "cats": ["score"]} for x in texts)
    )
    with opened(labels="") as user:
        user.desk.change_label("", "PER")
    report = read_labelled("labels.jsonl", "auto").report
    assert (report.labels, report.intents) == ({"ORG": 3, "LOC": 3}, {"score": 3})


@pytest.mark.parametrize("flags", [{"intents": "buy"}, {"target": "spans"}])
def test_a_model_that_cannot_learn_them_is_refused(opened, model, flags):
    with pytest.raises(HucrfError, match="--model"), opened(model=str(model), **flags):
        pass
