import pytest
import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.corpus.sentences import by_stops_alone, given_sentences, sentences

NLP = spacy.blank("en")


def texts(spans):
    return [span.text for span in spans]


@pytest.mark.parametrize(
    "expected",
    [
        ["Ann left.", "Bo came!?", "Why"],
        ['She said "Go."', '"No," he said.', "(Really.)"],
        ["Ann Lee\n", "Oslo.\n\n", "Thanks"],
        ["? Only a stop after a word ends one"],
        [],
    ],
)
def test_where_unmarked_text_is_cut(expected):
    doc = NLP(" ".join(expected).replace("\n ", "\n"))
    bare = Doc(Vocab(), [token.text for token in doc], [bool(t.whitespace_) for t in doc])
    assert texts(sentences(doc)) == texts(sentences(bare)) == expected


def test_marks_and_entities_count_unless_only_stops_do():
    words, tags = ["St", ".", "Kilda", ".", "Yes"], ["B-L", "I-L", "I-L", "O", "O"]
    doc = Doc(NLP.vocab, words, ents=tags)
    assert texts(sentences(doc)) == ["St . Kilda .", "Yes"]
    assert texts(given_sentences(doc)) == ["St . Kilda . Yes"]
    doc = Doc(NLP.vocab, words, ents=tags, sent_starts=[True, False, False, True, False])
    assert texts(sentences(doc)) == texts(given_sentences(doc)) == ["St . Kilda", ". Yes"]
    assert texts(by_stops_alone(doc)) == ["St .", "Kilda .", "Yes"]


def test_a_table_without_blank_lines_is_cut_at_its_stops(tmp_path):
    expected = ["We saw it ...", "( So ? he said . )", "( Yes ! ”", "Good"]
    (tmp_path / "a.tsv").write_text(
        "".join(f"{x}\tO\n" for x in " ".join(expected).split()) + "Bo\tB-X\n", "utf-8"
    )
    docs = read_labelled(tmp_path / "a.tsv", "ents", NLP).docs
    assert [doc.text.strip() for doc in docs] == [*expected[:-1], "Good Bo"]
