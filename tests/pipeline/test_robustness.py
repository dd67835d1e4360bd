import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_hucrf import HucrfError
from spacy_hucrf.model import hucrf
from spacy_hucrf.model.features import featurizer


@pytest.fixture(scope="module")
def unsure():
    """Hardly trained, so that any leak between Docs shows, and with every kind of view."""
    templates = [*toy.TEMPLATES, "lower[-3..-1]", "lower[mention-1,mention+1]"]
    return toy.train(toy.blank(templates=templates, confidence=True), epochs=1)


def outcome(doc):
    return [(token.ent_iob_, token.ent_type_, token._.hucrf_tagger_confidence) for token in doc]


WORDS = st.sampled_from(["Bo", "Lind", "New", "York", "to", "tea", "\n\n", "\t", "🙂"])
TEXTS = st.lists(WORDS, max_size=20).map(" ".join) | st.text(max_size=10)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(TEXTS, max_size=8), st.integers(1, 8))
def test_a_result_does_not_depend_on_the_batch(unsure, texts, batch_size):
    alone = [outcome(unsure(text)) for text in texts]
    assert list(map(outcome, unsure.pipe(texts, batch_size=batch_size))) == alone
    assert list(map(outcome, unsure.pipe(["", *texts[::-1], ""])))[-2:0:-1] == alone


def test_adjacent_entities_of_one_label_stay_apart(trained):
    assert [span.text for span in trained("buy eggs lemon juice now").ents] == [
        "eggs",
        "lemon juice",
    ]


def test_white_space_is_inside_an_entity_but_never_at_its_edge(trained):
    doc = trained(" Bo \t Lind \n flew to  New York \n")
    assert toy.ents(doc) == [("Bo \t Lind", "PER"), ("New York", "LOC")]


@pytest.mark.parametrize(
    "word", ["👩‍👩‍👧", "aB1" * 33_334, "\0", "İ"], ids=lambda word: word[:3].encode()
)
def test_odd_tokens_are_tagged_and_learned_from(word):
    templates = [*toy.TEMPLATES, "chars3[0]", "regex:code[0]"]
    nlp = toy.train(toy.blank(templates=templates, patterns={"code": r"\w+\d"}))
    doc = nlp(Doc(nlp.vocab, [*toy.TEXT.split(), word]))
    assert toy.ents(doc)[:2] == toy.ENTS
    assert 0 < nlp.update([spacy.training.Example(doc, doc)])["hucrf_tagger"] < 100


def test_a_million_tokens_in_one_sentence(trained):
    nlp, n = toy.copy_of(trained, confidence=True), 143_000
    doc = nlp(Doc(nlp.vocab, toy.TEXT.split() * n))
    short = nlp(Doc(nlp.vocab, toy.TEXT.split() * 5))
    labels = doc.to_array(["ENT_IOB", "ENT_TYPE"]).reshape(n, 7, 2)
    assert (labels == trained(toy.TEXT).to_array(["ENT_IOB", "ENT_TYPE"])).all()
    for start in (14, len(doc) - 21):
        last = doc[start]._.hucrf_tagger_confidence
        assert last == pytest.approx(short[14]._.hucrf_tagger_confidence, abs=1e-5)


def test_results_hold_across_memory_zones(unsure, monkeypatch):
    monkeypatch.setattr(featurizer, "CACHE_BYTES", 50_000)
    texts = [f"Cy flew to Z{chr(0x430 + i % 30)}{chr(0x430 + i // 30)} ." for i in range(150)] * 2
    expected = list(map(outcome, unsure.pipe(texts)))
    nlp = toy.copy_of(unsure, confidence=True)
    n_strings = len(nlp.vocab.strings)
    for text, own in zip(texts, expected, strict=True):
        with nlp.memory_zone():
            assert outcome(nlp(text)) == own
    assert len(nlp.vocab.strings) == n_strings


def test_two_threads_share_a_pipeline(unsure, monkeypatch):
    monkeypatch.setattr(featurizer, "CACHE_BYTES", 200_000)
    rng = np.random.default_rng(0)
    words = [*toy.TEXT.split() * 100, *(f"W{chr(0x4E00 + i)}" for i in range(2000))]
    texts = [" ".join(rng.choice(words, 100)) for _ in range(60)]
    nlp = toy.copy_of(unsure, confidence=True)
    docs = list(map(nlp.make_doc, texts))
    with ThreadPoolExecutor(2) as pool:
        docs = list(pool.map(nlp, docs))
    expected = list(map(outcome, unsure.pipe(texts)))
    assert list(map(outcome, docs)) == expected
    nlp = toy.copy_of(unsure, confidence=True, threads=2)
    assert list(map(outcome, nlp.pipe(texts, batch_size=3))) == expected


def test_threads_that_start_together_share_one_scorer(trained, monkeypatch):
    """Two scorers would each rewrite the cached rows that the other is reading."""
    made, meeting, scorer = [], threading.Barrier(2), hucrf.Scorer

    def slow_scorer(*args):
        made.append(scorer(*args))
        with contextlib.suppress(threading.BrokenBarrierError):
            meeting.wait(0.2)
        return made[-1]

    monkeypatch.setattr(hucrf, "Scorer", slow_scorer)
    nlp = toy.copy_of(trained)
    with ThreadPoolExecutor(2) as pool:
        assert [toy.ents(doc) for doc in pool.map(nlp, [toy.TEXT] * 2)] == [toy.ENTS] * 2
    assert len(made) == 1


def test_a_damaged_or_missing_model_is_refused(trained, tmp_path):
    trained.to_disk(tmp_path)
    path = tmp_path / "hucrf_tagger" / "model.hucrf"
    for data in toy.mutations(path.read_bytes(), 60):
        path.write_bytes(data)
        with pytest.raises(HucrfError, match="model.hucrf.*damaged"):
            toy.pipe(trained).from_disk(path.parent)
    path.unlink()
    with pytest.raises(HucrfError, match="model.hucrf is missing"):
        spacy.load(tmp_path)
