"""What the desk learns from the answers, and what it finds in the texts."""

import random
from pathlib import Path

import pytest
import srsly
import tiny
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.starter import raw_lines


def test_guesses_curve_and_suspects_follow_the_answers(opened):
    with opened() as user:
        assert user.guesses(toy.TEXT) == [] and user.desk.curve()["curve"] is None
        answered = []
        for _ in range(11):
            user.wait()
            answered += [user.answer() for _ in range(5)]
        assert user.guesses(toy.TEXT) == toy.ENTS
        assert [x["drawn"] for x in answered[:10]] == ([False] * 4 + [True]) * 2
        assert len({x["text"] for x in answered}) == 55

        slip = next(x for x in answered if "Ann" in x["text"])
        at = slip["text"].index("Ann")
        user.answer(user.desk.opened(slip["key"]), [(at, at + 3, "FOOD")])
        user.desk.curve(), user.desk.review(), user.wait()
        curve, listed = user.desk.curve()["curve"], user.desk.review()
        assert curve["drawn"] == sum(x["drawn"] for x in answered)
        score = curve["points"][-1]["score"]
        assert (
            score["low"] < score["value"] <= score["high"]
            and score["support"] <= 3 * curve["drawn"]
        )
        assert listed["total"] == 55 and listed["answers"][0]["key"] == slip["key"]
        assert "[Ann]FOOD" in listed["answers"][0]["reason"]
        assert [x["key"] for x in user.desk.review("ANN", "FOOD")["answers"]][0] == slip["key"]

        found = [user.desk.opened(key) for key in user.desk.found(label="FOOD")["keys"][:5]]
        assert [("buy" in x["text"] or "likes" in x["text"]) for x in found] == [True] * 5


def test_old_answers_say_nothing_of_a_new_label(opened):
    with opened(labels="PER,LOC") as user:
        # A search gives its passages at random, so they all have the food that will be taught.
        old = [user.answer(x) for x in user.search("likes eggs")[:8] + user.search("flew")[:8]]
        user.desk.change_label("", "FOOD")
        with pytest.raises(HucrfError, match="seen no FOOD"):
            user.desk.found(label="FOOD")
        for passage in user.search("likes eggs")[:2] + user.search("met")[:1]:
            user.answer(passage)
        assert user.guesses(toy.TEXT) == toy.ENTS
        marks = user.desk.opened(old[0]["key"])["marks"]
        assert [(x["label"], "guess" in x) for x in marks] == [("PER", False), ("FOOD", True)]
        user.desk.review(), user.wait()
        listed = [x for x in user.desk.review()["answers"] if "FOOD" not in x["labels"]]
        assert len(listed) == 16 and not any("FOOD" in x["reason"] for x in listed)


def test_rules_give_the_first_guesses_and_follow_the_labels(opened):
    Path("terms.csv").write_text("label,term\nper,Bo Lind\nCITY,New York\nCITY,flew\n")
    with opened(labels="PER", rules=Path("terms.csv")) as user:
        assert user.labels == ["PER", "CITY"]
        assert user.guesses(toy.TEXT) == [
            ("Bo Lind", "PER"),
            ("flew", "CITY"),
            ("New York", "CITY"),
        ]
        user.desk.change_label("CITY", "LOC")
        for passage in user.search("Cy flew") + user.search("Ann flew"):
            user.answer(passage)
        assert user.guesses(toy.TEXT) == toy.ENTS


def test_a_given_model_guesses_at_once_and_learns_on(opened, model):
    with opened(labels="", model=str(model)) as user:
        assert sorted(user.labels) == sorted(toy.VALUES) and user.guesses(toy.TEXT) == toy.ENTS
        user.desk.change_label("", "WHEN")
        for passage in user.search("now")[:4]:
            guessed = [(x["start"], x["end"], x["label"]) for x in passage["marks"]]
            user.answer(passage, [*guessed, (*passage["tokens"][-1], "WHEN")])
        assert user.guesses("buy tea eggs now")[-1] == ("now", "WHEN")
        assert user.guesses(toy.TEXT) == toy.ENTS


def test_a_teacher_makes_the_guesses(opened):
    with opened(teacher=tiny.transformer(Path("encoder"), layers=2)) as user:
        for _ in range(16):
            user.answer()
        assert user.guesses(toy.TEXT) == toy.ENTS
        state = user.desk.state()
        assert state["learned"] == state["revision"]
        assert user.desk._stream.guesser.tagger.frozen_layers


def test_enough_text_is_pretrained_on(opened):
    Path("much.txt").write_text("\n".join(list(raw_lines())[:4000]))
    with opened("much.txt") as user:
        passage = user.next()
        user.answer(passage, [(*passage["tokens"][0], "PER")])
        user.wait()
        assert user.desk._stream.guesser.tagger.crf.parameters.frozen.table.size


def test_a_search_finds_the_starts_of_words_in_any_case(opened):
    lines = ["The Art of it", "a start", "two ARTISTS", "cafe\u0301 (a+b)", "我在北京工作"]
    srsly.write_jsonl("in.jsonl", ({"text": line} for line in lines))
    with opened("in.jsonl") as user:
        user.next()
        for words, found in {"art": [0, 2], "café": [3], "(a+b": [3], "北京": [4], "x": []}.items():
            assert sorted(lines.index(x["text"]) for x in user.search(words)) == found


def test_junk_is_not_offered(opened):
    rng = random.Random(0)
    junk = ["".join(rng.choices("qxzjkvw0123456789+/", k=60)) for _ in range(15)]
    Path("in.txt").write_text("\n".join([*list(raw_lines())[:200], *junk]))
    with opened("in.txt") as user:
        assert not {user.next()["text"] for _ in range(40)} & {*junk}
