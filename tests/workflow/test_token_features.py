"""Feature columns and morphology, from a file to a wheel."""

import json
import random
import re
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import ReadOptions, read_labelled
from spacy_hucrf.model.features.token_attributes import read_extension
from spacy_hucrf.workflow.steps import STEPS

FEATS = {"cats": "Number=Plur", "it": "Number=Sing|Case=Nom", "and": "_", "ran": "Tense=Past"}


def write_columns(path):
    """One long document, in which only the second and third columns show the entities."""
    rng, lines = random.Random(0), ["-DOCSTART- X X O", ""]
    for _ in range(150):
        for word in rng.choices("abcdefg", k=6):
            tag, font = rng.choice(["NN", "VB"]), rng.choice(["bold", "plain"])
            lines.append(f"{word} {tag} {font} {'B-X' if (tag, font) == ('NN', 'bold') else 'O'}")
        lines.append("")
    Path(path).write_text("\n".join(lines))


def write_conllu(path, seed=0):
    rng, lines = random.Random(seed), []
    for _ in range(40):
        for i, word in enumerate(rng.choices(list(FEATS), k=5), 1):
            lines.append(f"{i}\t{word}\t{word[:2]}\tX\tT\t{FEATS[word]}\t0\troot\t_\t_")
        lines.append("")
    Path(path).write_text("\n".join(lines))


def test_columns_become_features_in_the_workflow(run):
    write_columns("columns.txt")
    files = {"train": "columns.txt", "dev": "", "test": ""}
    run("report", **files, pretrain="none", convert="features=tag=2,font=3")
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["ents_f"] == scores["compact"]["ents_f"] == 1 and scores["tokenizer"] is None
    assert "you have set token.tag, token._.font" in run.output


def test_the_first_step_refuses_features_that_the_text_lacks(project, hucrf):
    write_columns("columns.txt")
    start = ["start", "corpus=mine", "lang=xx", "train=columns.txt"]
    taught = ["convert=features=font=3", "teacher=self", "raw=raw.txt"]
    assert "a teacher's text has none" in hucrf(*start, *taught, exit_code=1)
    preset = Path("configs/ner.cfg")
    preset.write_text(preset.read_text().replace('"ner.v2"', '"ner.v2", "pos[0]"'))
    assert "features=NAME=COLUMN" in hucrf(*start, exit_code=1)


def test_convert_keeps_the_columns(project, hucrf):
    Path("a.csv").write_text("word,font,pos,tag\nAnn,bold,PROPN,B-PER\nran,,VERB,O\n")
    assert "feature _.font 2" in hucrf("convert", "a.csv", "a.spacy", "--features", "font,pos")
    (doc,) = read_labelled("a.spacy", "ents").docs
    assert (read_extension(doc, "_.font"), doc[1].pos_) == (["bold", "_"], "VERB")
    write_conllu("a.conllu")
    doc = read_labelled("a.conllu", "pos", options=ReadOptions(features=["lemma", "dep"])).docs[0]
    assert (doc[0].lemma_, doc[0].dep_) == (doc[0].text[:2], "root")


@pytest.mark.parametrize(
    ("file", "features", "message"),
    [
        ("a.txt", ["x=9"], "no column '9'"),
        ("a.txt", ["pos=2"], "line 3: '..' is not a Universal POS tag"),
        ("a.txt", ["2"], "a name of its own"),
        ("a.txt", ["x=2", "x=3"], "a name of its own"),
        ("a.txt", ["x=4"], "names the column of the tags"),
        ("a.jsonl", ["x=2"], "needs a token a row"),
    ],
)
def test_bad_feature_columns_are_refused(project, file, features, message):
    write_columns("a.txt")
    Path("a.jsonl").write_text('{"text": "Al", "spans": [[0, 2, "PER"]]}')
    with pytest.raises(HucrfError, match=message):
        read_labelled(file, "ents", options=ReadOptions(tag_column=4, features=features))


@pytest.mark.parametrize(
    ("content", "target", "options"),
    [
        ("word,pos,tag\nAnn,NNP,B-PER\nran,VBD,O\n", "ents", {"features": ["tag"]}),
        ("Ann NNP B-NP B-PER\nran VBD B-VP O\n", "ents", {"features": ["tag=2", "chunk=4"]}),
        ("1\tAnn\t_\tX\t_\t_\t0\troot\t_\tNER=B-PER\n", "ents", {"features": ["misc"]}),
        ("1\tAnn\t_\tX\t_\t_\t0\troot\t_\t_\n", "tag", {"features": ["pos"], "tag_column": 4}),
    ],
)
def test_the_labels_are_never_a_feature(project, content, target, options):
    Path("a.txt").write_text(content)
    with pytest.raises(HucrfError, match="names the column of the tags"):
        read_labelled("a.txt", target, options=ReadOptions(**options))


def test_unknown_features_differ_from_none(project):
    Path("a.jsonl").write_text('{"tokens": ["Ann", "ran", "x"], "feats": ["A=B", null, "_"]}')
    Path("a.txt").write_text("Ann A=B B-PER\nran - O\nx _ O\n")
    for read in (
        read_labelled("a.jsonl", "morph"),
        read_labelled("a.txt", "ents", options=ReadOptions(features=["morph=2"])),
    ):
        assert [token.has_morph() for token in read.docs[0]] == [True, False, True]


def test_morphology_from_conllu_to_the_tokens(run):
    for seed, part in enumerate(["train", "dev", "test"]):
        write_conllu(f"{part}.conllu", seed)
    Path("raw.txt").write_text(
        "cats ran and it ran and cats ran and ran\nit and cats and it ran it"
    )
    files = {part: f"{part}.conllu" for part in ("train", "dev", "test")}
    run("report", **files, target="morph", pretrain="none", raw="raw.txt", teacher="self")
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert (
        scores["morph_acc"] == scores["morph_micro_f"] == scores["teaching"]["dev"]["student"] == 1
    )
    assert set(scores["morph_per_feat"]) == {"Case", "Number", "Tense"}
    nlp = spacy.load("training/mine/model-best")
    doc = nlp("it ran  and")
    assert [str(token.morph) for token in doc] == ["Case=Nom|Number=Sing", "Tense=Past", "", ""]
    assert doc.has_annotation("MORPH", require_complete=True)
    given = Doc(nlp.vocab, ["it", "ran"])
    given[0].set_morph("Odd=Yes")
    assert [str(token.morph) for token in nlp(given)] == ["Odd=Yes", "Tense=Past"]


def test_morph_labels_and_scores_are_spacys():
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hucrf_tagger", config={"target": "morph"})
    assert [tagger.add_label(label) for label in ("B=1|A=2", "A=2|B=1", "_")] == [1, 0, 1]
    with pytest.raises(HucrfError, match="not a set of features"):
        tagger.add_label("NOUN")
    assert nlp.config["training"]["score_weights"] == {"morph_acc": 1.0, "morph_per_feat": None}


def test_the_users_code_runs_once_and_may_import_its_neighbours(project, hucrf, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("neighbour_of_mine.py").write_text("RUNS = []")
    Path("mine.py").write_text("import neighbour_of_mine\nneighbour_of_mine.RUNS.append(1)")
    quick = "lang=xx", "pretrain=none", "folds=0"
    output = hucrf("start", "--all", "corpus=mine", "train=train.tsv", "code=mine.py", *quick)
    assert sys.modules.pop("neighbour_of_mine").RUNS == [1]
    assert re.findall(r"(?m)^== (\w+) ==$", output) == ["corpus", *STEPS]
