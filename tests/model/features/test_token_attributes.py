"""Templates that read what is set on a token, and not its spelling."""

import pickle

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc, DocBin, Token
from spacy.training import Example

from spacy_hucrf import HucrfError, HucrfWarning
from spacy_hucrf.pipeline.needs import given_annotation
from spacy_hucrf.pipeline.reader import create_reader

# The keyword of a Doc, the value that marks an entity, and the other one.
BUILT_IN = {
    "tag": ("tags", "NNP", "DT"),
    "pos": ("pos", "PROPN", "DET"),
    "lemma": ("lemmas", "name", "the"),
    "morph": ("morphs", "Case=Nom", ""),
    "dep": ("deps", "nsubj", "det"),
    "ent_type": ("ents", "B-OLD", "O"),
    "space": ("spaces", False, True),
}


@pytest.fixture(autouse=True)
def extension():
    Token.set_extension("bold", default=None)
    yield
    Token.remove_extension("bold")


def marked(vocab, name, marks):
    """One word over and over, so that only the attribute can tell the tokens apart."""
    words = ["w"] * len(marks)
    if name == "_.bold":
        doc = Doc(vocab, words)
        for token, mark in zip(doc, marks, strict=True):
            token._.bold = bool(mark)
        return doc
    keyword, on, off = BUILT_IN[name]
    return Doc(vocab, words, **{keyword: [on if mark else off for mark in marks]})


def trained_on(name, template, rule):
    nlp, examples = toy.blank(templates=[template], overwrite=True), []
    for marks in np.random.default_rng(0).integers(2, size=(60, 6)):
        doc = marked(nlp.vocab, name, marks)
        spaces, ents = [bool(t.whitespace_) for t in doc], np.where(rule(marks), "B-X", "O")
        examples.append(Example(doc, Doc(nlp.vocab, ["w"] * 6, spaces, ents=ents.tolist())))
    return toy.train(nlp, examples)


@pytest.mark.parametrize("name", [*BUILT_IN, "_.bold"])
def test_an_attribute_is_learned_and_survives_saving_and_compacting(name, tmp_path):
    nlp = trained_on(name, f"{name}[0]", lambda marks: marks)
    toy.pipe(nlp).compact()
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert [ent.start for ent in nlp(marked(nlp.vocab, name, [0, 1, 1, 0, 1])).ents] == [1, 2, 4]
    assert nlp.get_pipe_meta("hucrf_tagger").requires == [f"token.{name}"] * (name != "space")


def test_attributes_join_conjunctions_and_explanations():
    template = "tag[-1]&lower[0]&tag[0]"
    nlp = trained_on("tag", template, lambda marks: marks != np.append(marks[0], marks[:-1]))
    doc = marked(nlp.vocab, "tag", [1, 1, 0, 0, 1])
    assert [reason.template for reason in toy.pipe(nlp).explain(doc)[2].reasons] == [template]
    assert [ent.start for ent in nlp(doc).ents] == [2, 4]


@pytest.mark.parametrize("name", ["pos", "morph", "ent_type", "_.bold"])
def test_a_doc_that_lacks_the_attribute_is_refused(name):
    nlp = trained_on(name, f"{name}[0]", lambda marks: marks)
    with pytest.raises(HucrfError, match=f"read token.{name}, and the Doc 'w w' has none"):
        list(nlp.pipe([marked(nlp.vocab, name, [0, 1]), "w w"]))
    with pytest.raises(HucrfError, match="annotating_components"):
        nlp.update(toy.examples_of(nlp))
    with pytest.raises(HucrfError, match="lists of words do not have"):
        toy.pipe(nlp).tag_words([["w"]])
    assert len(nlp("")) == 0


def test_spacy_is_told_what_each_tagger_requires():
    nlp = toy.blank()
    nlp.add_pipe("hucrf_tagger", "second", config={"templates": ["lemma[0]", "space[0]"]})
    nlp.rename_pipe("second", "renamed")
    for each in (nlp, pickle.loads(pickle.dumps(nlp))):
        assert each.analyze_pipes()["problems"] == {"hucrf_tagger": [], "renamed": ["token.lemma"]}
    assert toy.blank().get_pipe_meta("hucrf_tagger").requires == []


@pytest.mark.parametrize(
    ("earlier", "target", "kept"),
    [(False, "ents", True), (True, "ents", False), (False, "tag", False)],
)
def test_the_reader_gives_gold_attributes_only_if_nothing_sets_them(
    tmp_path, earlier, target, kept
):
    nlp = toy.blank(templates=["tag[-1]"], target=target)
    if earlier:
        nlp.add_pipe("tagger", first=True)
    DocBin(docs=toy.references(nlp.vocab, 1)).to_disk(tmp_path / "data.spacy")
    (example,) = create_reader(tmp_path / "data.spacy")(nlp)
    assert example.predicted.has_annotation("TAG") == kept
    assert not example.predicted.has_annotation("POS")


def test_a_later_component_never_gets_its_gold_labels():
    nlp = toy.blank(templates=["pos[0]"])
    nlp.add_pipe("hucrf_tagger", "later", config={"target": "pos"})
    with pytest.raises(HucrfError, match="Put 'later' first"):
        given_annotation(nlp)
    nlp.add_pipe("attribute_ruler", first=True)
    assert given_annotation(nlp) == []


def test_an_attribute_that_never_varies_is_warned_of(monkeypatch):
    monkeypatch.setattr("spacy_hucrf.pipeline.cautions._UNVARYING_TOKENS", 100)
    Token.set_extension("bold", default=False, force=True)
    with pytest.warns(HucrfWarning, match="token._.bold, which has had one value"):
        toy.train(toy.blank(templates=["lower[0]", "_.bold[0]"]))


def name_list(nlp, rng, newline="\n"):
    """Any word may come first or last, so only the line breaks show where a name ends."""
    words = ["Lee", "Morgan", "Taylor", "Kim", "Jordan", "Ross", "Grant"]
    names = [" ".join(rng.choice(words, rng.integers(1, 4))) for _ in range(8)]
    starts = np.cumsum([0, *(len(name + newline) for name in names)])
    spans = [(int(i), int(i) + len(name), "PER") for i, name in zip(starts, names, strict=False)]
    return Example.from_dict(nlp.make_doc(newline.join(names)), {"entities": spans})


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n  "])
def test_by_default_names_on_their_own_lines_stay_apart(newline):
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    tagger = nlp.add_pipe("hucrf_tagger")
    toy.train(nlp, [name_list(nlp, rng) for _ in range(30)])
    assert nlp.evaluate([name_list(nlp, rng, newline) for _ in range(10)])["ents_f"] == 1
    explained = tagger.explain(nlp.make_doc(f"Lee Kim{newline}Ross"), 100)
    lines = [[r.template for r in word.reasons if "line" in r.template] for word in explained]
    assert lines == [[], ["line_start[1]"], ["line_start[0]"]]


def test_text_without_line_breaks_trains_as_it_does_without_that_template():
    def scores(templates):
        nlp = toy.train(toy.blank(templates=templates), epochs=2)
        return toy.pipe(nlp).nbest(nlp.make_doc(toy.TEXT))

    assert scores(["ner.v1"]) == scores(["ner.v2"])
