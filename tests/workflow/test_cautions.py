"""What is amiss in the labelled data, though a model can still be trained on it."""

from pathlib import Path

import pytest
import spacy

from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.workflow.prepare.cautions import cautions


def test_cautions_reach_the_summary_and_the_report(run):
    Path("test.tsv").write_text(Path("train.tsv").read_text() + "\n\nAda\tB-PRE\n")
    run("report", pretrain="none")
    for text in (run.output.rpartition("Test F1")[2], Path("metrics/mine.html").read_text()):
        assert "The test and training parts overlap: 99%" in text and "on the rest" in text
        assert "Too rare to learn" in text and "looks like a misspelling" in text


def labelled(label_counts, word):
    vocab = spacy.blank("xx").vocab
    return [
        spacy.tokens.Doc(vocab, [f"{word}{label}", "a" * (i + 1)], ents=[f"B-{label}", "O"])
        for label, count in label_counts.items()
        for i in range(count)
    ]


@pytest.mark.parametrize(
    ("train", "dev", "wanted"),
    [
        ({"PER": 9, "LOC": 9}, {"PER": 2}, []),
        ({"SIZE1": 30, "SIZE2": 5}, {"SIZE1": 2}, []),
        ({"PER": 9}, {"WHO": 2}, ["dev part shares no label", "WHO (0)"]),
        ({"PER": 9, "LOC": 4}, {"PER": 2}, ["LOC (4)"]),
        ({"PERSON": 30, "PRESON": 5}, {"PERSON": 2}, ["'PRESON' (5) looks like"]),
        ({"COLOUR": 9, "COLOR": 8}, {"COLOR": 2}, ["looks like"]),
        ({"CITY": 9, "city": 8}, {"CITY": 2}, ["'city' (8) looks like"]),
    ],
)
def test_cautions_about_labels(train, dev, wanted):
    parts = {"train": labelled(train, "x"), "dev": labelled(dev, "y"), "test": labelled(train, "z")}
    parts["test"] = parts["test"][:1]
    found = cautions(parts, ENTS)
    assert len(found) == len(wanted)
    assert all(words in caution for words, caution in zip(wanted, found, strict=True))
