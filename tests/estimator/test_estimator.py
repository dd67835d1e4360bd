import io
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pycrfsuite
import pytest
import spacy
import toy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from spacy.vocab import Vocab

from spacy_hucrf import Estimator, HucrfError
from spacy_hucrf.estimator._dicts import read_dicts

DOCS = toy.references(Vocab(), 80)
WORDS = [[token.text for token in doc] for doc in DOCS]
DICTS = [
    [
        {"w": word, "before": ["", *words][i], "title": word.istitle(), "n": 100 * len(word)}
        for i, word in enumerate(words)
    ]
    for words in WORDS
]
PREFIXES = {"iob2": "BBII", "iob1": "IIII", "io": "IIII", "bioes": "BSIE", "biluo": "BUIL"}


def tags(scheme):
    y = []
    for doc in DOCS:
        y.append(own := ["O"] * len(doc))
        for ent in doc.ents:
            first, only, inner, last = PREFIXES[scheme]
            prefixes = [only] if len(ent) == 1 else [first, *inner * (len(ent) - 2), last]
            if scheme == "iob1" and ent.start and doc[ent.start - 1].ent_type == ent.label:
                prefixes[0] = "B"
            own[ent.start : ent.end] = [f"{prefix}-{ent.label_}" for prefix in prefixes]
    return y


SCHEMES = {name: tags(name) for name in PREFIXES} | {
    "pos": [[token.pos_ for token in doc] for doc in DOCS],
    "plain": [[token.ent_type_ or "O" for token in doc] for doc in DOCS],
    "suffixed": [["-".join(tag.split("-")[::-1]) for tag in own] for own in tags("iob2")],
    "ill-formed": [[tag.replace("I-", "X:") for tag in own] for own in tags("iob2")],
}
Y = SCHEMES["iob2"]


@pytest.mark.parametrize("X", [WORDS, DICTS], ids=["words", "dicts"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_tags_come_back_in_their_own_scheme(X, scheme):
    y = SCHEMES[scheme]
    model = Estimator(lang="xx").fit(X, y)
    assert model.predict([*X, []]) == [*y, []] and model.score(X, y) == 1
    assert model.classes_ == sorted({tag for own in y for tag in own})
    for marginals, own in zip(model.predict_marginals(X[:8]), y, strict=False):
        assert [max(row, key=row.get) for row in marginals] == own
        assert all(list(row) == model.classes_ for row in marginals)
        assert [sum(row.values()) for row in marginals] == pytest.approx([1] * len(own))


def test_dicts_mean_what_they_mean_to_crfsuite():
    tokens = [
        {
            "a": "x",
            "b": True,
            "c": False,
            "d": -0.5,
            "e": ["p", "q"],
            "f": {"g": "é", "h": {"i": 2}},
        },
        ["a:x", "b"],
        {"s": {"u", "v"}, b"raw": b"bytes"},
        {},
    ]
    ours, theirs = read_dicts(tokens), read_dicts(pycrfsuite.ItemSequence(tokens).items())
    for t in range(len(tokens)):
        a, b = (
            dict(zip(k[s[t] : s[t + 1]], w[s[t] : s[t + 1]], strict=True))
            for k, w, s in (ours, theirs)
        )
        assert a == b
    assert np.diff(ours[2]).tolist() == [7, 2, 3, 0]


def test_a_number_is_a_weight():
    values = np.random.default_rng(0).normal(0, 500, (300, 3))
    X, y = [[{"x": x} for x in row] for row in values], np.where(values > 0, "up", "down")
    assert Estimator().fit(X, y).predict([[{"x": -300}, {"x": np.float32(300)}]]) == [
        ["down", "up"]
    ]


@pytest.mark.parametrize("X", [WORDS, DICTS], ids=["words", "dicts"])
def test_clone_search_and_joblib(X):
    model = Estimator(lang="xx", trainer={"dropout": 0.1})
    search = GridSearchCV(model, {"epochs": [1, 20], "hidden": np.array([16])}, cv=2).fit(X, Y)
    assert search.best_score_ > 0.95 and not hasattr(model, "classes_")
    joblib.dump(best := search.best_estimator_, file := io.BytesIO())
    file.seek(0)
    expected = best.predict_marginals(X[:1])[0][0]
    for twin in (joblib.load(file), clone(best).fit(X, Y)):
        assert twin.predict_marginals(X[:1])[0][0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("length", [None, 2], ids=["ragged", "even"])
def test_cross_val_predict_gives_each_sentence_its_folds_tags(length):
    X, y = [own[:length] for own in DICTS], [own[:length] for own in Y]
    folds = KFold(3, shuffle=True, random_state=0)
    found = cross_val_predict(Estimator(), X, y, cv=folds)
    for train, test in folds.split(X):
        model = Estimator().fit([X[i] for i in train], [y[i] for i in train])
        assert found[test].tolist() == model.predict([X[i] for i in test])


@pytest.mark.parametrize("X", [WORDS, DICTS], ids=["words", "dicts"])
@pytest.mark.parametrize("given", [None, {"margin": 1}])
def test_a_search_reaches_the_trainers_settings(X, given):
    model = Estimator(lang="xx", epochs=2, trainer=given)
    best = GridSearchCV(model, {"trainer__dropout": np.array([0.25])}, cv=2).fit(X, Y)
    settings = best.best_estimator_._crf.settings
    assert (settings.dropout, settings.margin == 1) == (0.25, bool(given))
    assert model.set_params(trainer__dropout=0.5).get_params()["trainer__dropout"] == 0.5
    assert given in (None, {"margin": 1})
    with pytest.raises(HucrfError, match="no trainer setting 'dropuot'"):
        model.set_params(trainer__dropuot=0.5).fit(X, Y)


def test_dev_data_is_scored_and_single_sentences_are_tagged():
    dev = DICTS[:2], [Y[0], ["?"] * len(Y[1])]
    model, plain = Estimator().fit(DICTS, Y, X_dev=dev[0], y_dev=dev[1]), Estimator().fit(DICTS, Y)
    assert (model.dev_score_, plain.dev_score_) == (len(Y[0]) / len(Y[0] + Y[1]), None)
    assert model.predict_single(DICTS[0]) == Y[0] and model.predict_single([]) == []
    assert [model.predict_marginals_single(DICTS[0])] == plain.predict_marginals(DICTS[:1])
    with pytest.raises(HucrfError, match="both X_dev and y_dev"):
        model.fit(DICTS, Y, X_dev=DICTS)
    with pytest.raises(HucrfError, match="X_dev has 2 sentences"):
        model.fit(DICTS, Y, DICTS[:2], Y)


def test_changing_the_list_of_classes_leaves_the_model_alone():
    model = Estimator().fit(DICTS, Y)
    before = list(model.classes_), model.predict_marginals(DICTS[:2])
    model.classes_.sort(reverse=True)
    model.classes_.remove("O")
    assert (model.classes_, model.predict_marginals(DICTS[:2])) == before


def test_raw_text_and_a_saved_pipeline(scratch):
    raw = [[*map(str, doc)] for doc in toy.references(Vocab(), 600, seed=1)]
    model = Estimator(raw=raw, lang="xx").fit(WORDS, Y)
    assert len(model._crf.parameters.frozen.keys) > 0
    assert len(model.predict([["Ann", " ", "", "\u200b"]])[0]) == 4
    model.to_disk("model")
    Path("model/notes.txt").write_text("mine")
    model.to_disk("model")
    assert toy.ents(spacy.load("model")(toy.TEXT)) == toy.ENTS and Path("model/notes.txt").exists()
    with pytest.raises(HucrfError, match="left alone"):
        model.to_disk(".")
    with pytest.raises(HucrfError, match="joblib"):
        Estimator().fit(DICTS, Y).to_disk("other")


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({}, ["Ann left"], [["B-PER", "O"]], r"X\[0\] is 'Ann left'"),
        ({}, [["a"], ["b"]], [["O"]], "X has 2 sentences"),
        ({}, [["a"], ["b"]], [["O"], ["O", "O"]], r"y\[1\] has 2 tags"),
        ({}, [["a"]], [[1]], "not a string"),
        ({}, [[]], [[]], "no tokens"),
        ({}, [["a", {}]], [["O", "O"]], "same kind"),
        ({}, [[{}], [{}, {"a": None}]], [["O"], ["O", "O"]], r"X\[1\]\[1\], None is not"),
        ({}, [[{"a": float("nan")}]], [["O"]], "NaN"),
        ({"theta": "theta.hucrf"}, [[{}]], [["O"]], "needs sentences of words"),
        ({"epochs": 0}, [[{}]], [["O"]], "epochs"),
    ],
)
def test_bad_input(settings, X, y, message):
    with pytest.raises(HucrfError, match=message):
        Estimator(**settings).fit(X, y)


def test_it_must_be_fitted_and_is_imported_on_demand():
    with pytest.raises(NotFittedError):
        Estimator().predict(WORDS)
    script = (
        "import sys, spacy_hucrf.tools.bulk.run; assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
