"""Text that looks the same is tagged the same."""

import unicodedata
from pathlib import Path

import numpy as np
import pytest
import toy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_hucrf.base import storage
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.shards import write_shards
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import Executor
from spacy_hucrf.learning.pretrain.config import TaggerConfig
from spacy_hucrf.learning.pretrain.run import pretrain
from spacy_hucrf.learning.pretrain.settings import PretrainSettings
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.spelling import normalise

GOLDEN = Path(__file__).parent / "golden"
PLAIN = ["we", "met", "Zoë", "in", "Málaga"]
ALIKE = [
    ["we", "met", "Zoe\u0308", "in", "Ma\u0301laga"],
    ["\ufeffwe", "m\u200bet", "\u202aZoë\u202c", "in\u200f", "Má\u00adla\u00adga"],
    ["we\u200d", "me\u200ct", "Zoe\u00ad\u0308", "\u2060in", "\u2066Málaga\u2069"],
]


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "a\0\tb", "ﬁ²Ａ", "한국어", "❤\ufe0f", "1\ufe0f\u20e3"),
        "\u0645\u06cc\u200c\u0631\u0648\u0645",  # Persian
        "\u0915\u094d\u200d\u0937",  # Devanagari
        "\u0d28\u0d4d\u200d",  # Malayalam, at the end of a word
        "👩\u200d👩\u200d👧",
        "🏳\ufe0f\u200d🌈",
    ],
)
def test_what_is_spelling_stays(text):
    assert normalise(text) == normalise(nfd(text)) == text


@pytest.mark.parametrize("text", ["\u200b", "\ufe0f", "\u3164", "\u2800\u200d", "\U000e0001"])
def test_a_token_that_shows_nothing_is_white_space(text):
    assert normalise(text) == " "


def test_a_huge_run_of_accents_is_kept():
    assert len(normalise("x" + "\u0301\u0316" * 200_000)) == 400_001


def confidences(nlp, words):
    doc = nlp(Doc(nlp.vocab, words))
    return [(token.ent_type_, token._.hucrf_tagger_confidence) for token in doc]


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("words", ALIKE)
def test_a_new_model_reads_every_spelling_alike(words, compact):
    nlp = toy.blank(confidence=True)
    tagger = toy.pipe(nlp).from_bytes((GOLDEN / "v2" / "subwords.hucrf").read_bytes())
    if compact:
        tagger.compact()
    assert confidences(nlp, words) == confidences(nlp, PLAIN)
    assert tagger.tag_words([words]) == tagger.tag_words([PLAIN])


def test_a_released_model_does_not_also_when_compacted_and_saved_again():
    nlp = toy.blank(confidence=True)
    toy.pipe(nlp).from_bytes((GOLDEN / "v1" / "likelihood.hucrf").read_bytes()).compact()
    nlp = toy.copy_of(nlp, confidence=True)
    assert confidences(nlp, ALIKE[1]) != confidences(nlp, PLAIN)
    assert toy.pipe(nlp).explain(Doc(nlp.vocab, ["\u200b"]))[0].text == "\u200b"


@pytest.mark.parametrize("mark", ["\u200b", "\ufeff", "\u00ad", "\u200e", "\u200d", "\u200c\u200b"])
def test_an_invisible_token_is_white_space(trained, mark):
    text = f"{mark} we met {mark} Bo {mark} Lind {mark} in Rome {mark}"
    assert toy.ents(trained(text)) == [(f"Bo {mark} Lind", "PER"), ("Rome", "LOC")]
    assert toy.pipe(trained).tag_words([["we", "met", mark], [mark]]) == [["O"] * 3, ["O"]]


def test_training_on_either_spelling_gives_one_model():
    def model(words):
        nlp = toy.blank(trainer={"lowercase": 0.3, "uppercase": 0.3})
        doc = Doc(nlp.vocab, words, ents=["O", "O", "B-PER", "O", "B-LOC"])
        return toy.pipe(toy.train(nlp, toy.examples_of(nlp, [doc] * 4), 2)).to_bytes()

    assert len({model(words) for words in (PLAIN, *ALIKE)}) == 1


@pytest.mark.parametrize("key", ["Zoë", "Zoe\u0308"])
def test_the_pipeline_s_vectors_are_found_in_either_spelling(key):
    nlp = toy.blank(
        target="tag", templates=["pipeline_vector[0]"], trainer={"dropout": 0, "join": 0}
    )
    for word, vector in {"Ann": [1, 0], key: [1, 0], "tea": [0, 1]}.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    docs = [Doc(nlp.vocab, [word], tags=[word]) for word in ("Ann", "tea", "none")]
    tagger = toy.pipe(toy.train(nlp, toy.examples_of(nlp, docs * 9)))
    assert tagger.tag_words([["Zoë"], ["Zoe\u0308"], ["Zoe"]]) == [["Ann"], ["Ann"], ["none"]]


def test_raw_text_in_either_spelling_gives_the_same_shards(tmp_path):
    fingerprints = set()
    for i, words in enumerate([PLAIN, *ALIKE, [*PLAIN, "\u200b"]]):
        (tmp_path / "raw.txt").write_text(" ".join(words), encoding="utf-8")
        DocBin(docs=[Doc(Vocab(), words)]).to_disk(tmp_path / "raw.spacy")
        for name in ("raw.txt", "raw.spacy"):
            fingerprints.add(tokenize([tmp_path / name], tmp_path / f"{i}{name}").fingerprint)
    assert len(fingerprints) == 1


def test_shards_with_decomposed_words_give_the_rows_that_a_new_model_looks_up(tmp_path):
    def theta_of(name, words):
        shards, clusters = tmp_path / name, tmp_path / f"{name}-clusters"
        ids = np.tile(np.array([1, 2, 3, 4, 5, 0], np.uint32), 20)
        write_shards(shards, "en", ["", *words], np.bincount(ids), [ids])
        cluster(shards, clusters, "cca", ClusterSettings(n_clusters=3, rank=3))
        tagger = TaggerConfig(parse_templates(["lower[-1,0]", "suffix1[0]"]), {}, 8)
        out = tmp_path / f"{name}.hucrf"
        theta = pretrain(shards, clusters, out, tagger, PretrainSettings(epochs=1), Executor())
        assert list(map(theta.words.listing.row, PLAIN)) == [0, 1, 2, 3, 4]
        return storage.read(out, "theta")[1]["frozen/keys"].tolist()

    assert theta_of("composed", PLAIN) == theta_of("decomposed", ALIKE[0])
    clusters = Clusters(tmp_path / "composed-clusters")
    assert clusters.senses(nfd("Zoë")) == clusters.senses("Zoë")
    assert clusters.label(ALIKE[:1]).tolist() == clusters.label([PLAIN]).tolist()
