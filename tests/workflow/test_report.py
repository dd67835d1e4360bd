from html.parser import HTMLParser
from pathlib import Path

import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hucrf.model.targets import ENTS, TAG
from spacy_hucrf.tools.report.mistakes import Confusion, Mistakes

TOKEN, LABEL = "<script>alert()</script>", '<script/src="x">{{7*7}}&amp;'


def test_entity_mistakes_by_kind_and_sentence():
    vocab, words = Vocab(), list("abcdefghi")
    starts = [True, False, False, True, *[False] * 5]
    gold = ["B-X", "O", "B-X", "B-Y", "I-Y", "B-Y", "O", "O", None]
    guess = ["B-X", "O", "B-Y", "B-Y", "O", "O", "O", "B-X", "B-X"]
    reference = Doc(vocab, words, ents=gold, sent_starts=starts)
    prediction = Doc(vocab, words, ents=guess)
    mistakes = Mistakes([Example(prediction, reference)], ENTS)
    assert mistakes.confusions == {
        Confusion("X", "Y"): 1,
        Confusion("Y", "Y", same_tokens=False): 1,
        Confusion("Y", None): 1,
        Confusion(None, "X"): 1,
    }
    assert [(p.span.text, p.n_mistakes) for p in mistakes.passages] == [
        ("d e f g h i", 3),
        ("a b c", 1),
    ]


def test_tokens_without_a_gold_tag_are_not_mistakes():
    vocab, words = Vocab(), list("abc")
    gold, guess = Doc(vocab, words, tags=["N", "V", ""]), Doc(vocab, words, tags=["N", "N", "N"])
    mistakes = Mistakes([Example(guess, gold)], TAG)
    assert mistakes.confusions == {Confusion("V", "N"): 1}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("target", ["ents", "tag"])
def test_corpus_text_and_labels_stay_text(run, hucrf, target):
    for path in Path().glob("*.tsv"):
        path.write_text(path.read_text().replace("Oslo", TOKEN).replace("LOC", LABEL))
    with Path("dev.tsv").open("a") as file:
        file.write(f"\n\n{TOKEN}\tB-PER\nwelcomed\tB-{LABEL}\n{TOKEN}\tO\n")
    run(target=target)
    hucrf("step", "report", "--name=mine")
    hucrf("report", "training/mine/model-best", "work/mine/corpus/dev.spacy", "alone.html")
    for page in (Page("metrics/mine.html"), Page("alone.html")):
        assert "mark" in page.tags and "script" not in page.tags and "src" not in page.attributes
        errors = page.text.split("Worst errors")[2].split("Clusters")[0]
        assert TOKEN in errors and LABEL in errors
    assert TOKEN in Page("metrics/mine.html").text.split("Most frequent members")[1]
