import pytest
import spacy

from spacy_hucrf.corpus.known import Withheld

LONG, SHORT = "Ada Lovelace did n't fly to Oslo on Monday .", "Mr. Bo left ."


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        (["ADA LOVELACE DIDN'T FLY TO OSLO ON MONDAY", "Kept"], ["Kept"]),
        (["Then Ada Lovelace didn't", "fly to Oslo, on Monday at last"], ["Then ", " at last"]),
        (["Ada Lovelace didn't fly to Oslo on Friday"], None),
        (["So. Mr. Bo left! Why"], ["So. ", "! Why"]),
        (["7\tmr bo left"], ["7\t"]),
        (["Mr. Bo left Oslo"], None),
        (["我们明天访问北京。他们今天离开。"], ["。他们今天离开。"]),
        (["Thanks", "", "!"], None),
        ([""], None),
    ],
)
def test_only_whole_held_out_sentences_are_cut(lines, left):
    nlp = spacy.blank("en")
    withheld = Withheld(nlp.pipe([LONG, SHORT, "我们 明天 访问 北京", "Thanks"]), [nlp("thanks!")])
    assert withheld.without(lines) == (left or lines)


def test_words_that_differ_in_a_vowel_sign_are_told_apart():
    withheld = Withheld([spacy.blank("xx")("यह काम है")])
    assert withheld.without(["यह कम है", "यह काम है"]) == ["यह कम है"]
