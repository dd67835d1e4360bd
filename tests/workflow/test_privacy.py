"""What a model that is saved for shipping gives away of the text that it learned from."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy

from spacy_hucrf import Estimator
from spacy_hucrf.kernels._table import hash_strings
from spacy_hucrf.pipeline.saving import without_words

ONCE, TWICE, OFTEN = "jzvqx@wxkq.kqz", "Xqjzvk", "Zurich"
RAW = [
    *(f"then Ada flew to {OFTEN} for {i} days" for i in range(30)),
    f"then {ONCE} flew to {TWICE} for two days",
    f"we think {TWICE} welcomed Ada then",
]


def has_rows(nlp, word):
    """Whether any feature that this word has, and an unseen one lacks, is in the model."""
    tagger = toy.pipe(nlp)
    model = tagger.crf

    def keys(word):
        texts = [f"then {word} flew to {word} for two days", f"we think {word} welcomed Ada"]
        docs = [
            nlp.make_doc(recase(text)) for text in texts for recase in (str, str.lower, str.upper)
        ]
        batch = tagger.predict(docs).prediction.batch
        return model.featurizer.extractor.expand(batch, np.arange(batch.n_tokens, dtype="i4"))[0]

    unseen = word.translate(str.maketrans("qzvjxwkXZurich", "ñññññññÑÑñññññ"))
    own = np.setdiff1d(keys(word), keys(unseen))
    stored = np.append(model.parameters.table.keys(), model.parameters.frozen.keys)
    return np.isin(own, stored).any()


@pytest.mark.parametrize("scored_by", [{}, {"test": "", "folds": 2}])
def test_a_run_ships_no_word_in_clear_and_no_trace_of_a_rare_one(run, scored_by):
    Path("new.txt").write_text("\n".join(RAW))
    run("package", raw="new.txt", teacher="self", **scored_by)
    zipfile.ZipFile(next(Path("packages").glob("*.whl"))).extractall("wheel")
    folders = [Path("training/mine/model-best"), *Path("wheel").glob("*/xx_hucrf_mine-*")]
    files = [x for top in ("wheel", folders[0]) for x in Path(top).rglob("*") if x.is_file()]
    for word in (ONCE, TWICE, OFTEN, "Liskov", "Kyoto", "welcomed"):
        assert not [x for x in files if word.lower().encode() in x.read_bytes().lower()], word
    assert len(folders) == 2
    for nlp in map(spacy.load, folders):
        assert toy.ents(nlp("Ada flew to Oslo on Monday")) == [("Ada", "PER"), ("Oslo", "LOC")]
        assert [has_rows(nlp, word) for word in (ONCE, TWICE, OFTEN)] == [False, False, True]
        known = toy.pipe(nlp).crf.featurizer.words.arrays["lower_keys"]
        found = np.isin(hash_strings([x.lower() for x in (ONCE, TWICE, OFTEN)]), known)
        assert found.tolist() == [False, False, True]


def test_other_components_and_vectors_work_without_the_words(tmp_path):
    nlp = toy.blank()
    for name in ("tagger", "morphologizer"):
        nlp.add_pipe(name)
    nlp.add_pipe("trainable_lemmatizer", config={"min_tree_freq": 1})
    examples = toy.examples_of(nlp)
    for token in (token for example in examples for token in example.reference):
        token.lemma_ = {"flew": "fly"}.get(token.text, token.text)
    toy.train(nlp, examples, 15).vocab.set_vector("Lind", np.ones(4, "f"))
    without_words(nlp).to_disk(tmp_path)
    assert "Lind" not in (tmp_path / "vocab/strings.json").read_text()
    loaded = spacy.load(tmp_path)
    assert loaded(toy.TEXT).to_json() == nlp(toy.TEXT).to_json()
    assert loaded(toy.TEXT)[2].lemma_ == "fly" and loaded("Lind").vector.all()


def test_an_estimator_saves_no_word(tmp_path):
    fitted = Estimator(epochs=2).fit([["Liskov", "left"]] * 5, [["B-PER", "O"]] * 5)
    fitted.to_disk(tmp_path)
    saved = [pickle.dumps(fitted), *(x.read_bytes() for x in tmp_path.rglob("*") if x.is_file())]
    assert not any(b"Liskov" in data for data in saved)
    assert toy.ents(spacy.load(tmp_path)("Liskov left")) == [("Liskov", "PER")]
