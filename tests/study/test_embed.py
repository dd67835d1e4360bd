import numpy as np
import pytest
import spacy
from sklearn.metrics import adjusted_rand_score
from spacy.training.initialize import read_vectors

from spacy_hucrf import HucrfError
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.settings import ClusterSettings, EmbedSettings
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.study.language_models.embed import describe, embed
from spacy_hucrf.study.language_models.folder import occurrence_vectors

# A line is one of two topics, then one of eight words four times, then its end.
BEST_PERPLEXITY = (2 * 8**4) ** (1 / 5)


def run(planted, out, **changes):
    settings = EmbedSettings(**{"width": 16, "epochs": 2, "max_words": 100, **changes})
    return embed(planted.shards.path, out, settings)


@pytest.fixture(scope="module")
def folder(planted, tmp_path_factory):
    out = tmp_path_factory.mktemp("embed") / "vectors"
    run(planted, out, senses="convolutional")
    return out


@pytest.mark.parametrize(
    "changes", [{"model": "lbl"}, {"tree": "rebuilt"}, {}, {"senses": "recursive"}], ids=str
)
def test_perplexity_nears_the_grammars_own(planted, tmp_path, changes):
    figures = run(planted, tmp_path / "out", **changes)
    assert 0.95 * BEST_PERPLEXITY < figures["perplexity"] < 1.2 * BEST_PERPLEXITY
    assert figures["unigram_perplexity"] > 6 * BEST_PERPLEXITY


@pytest.mark.parametrize("model", ["cw", "lbl"])
def test_clusters_of_the_vectors_are_the_planted_classes(planted, tmp_path, model):
    run(planted, tmp_path / "vectors", model=model)
    settings = ClusterSettings(n_clusters=8, rank=8, vectors=str(tmp_path / "vectors"))
    cluster(planted.shards.path, tmp_path / "clusters", "vectors", settings)
    labels = Clusters(tmp_path / "clusters").label(planted.sentences)
    plain = ~np.isin(planted.words, ["stock", "chief"])
    assert adjusted_rand_score(planted.classes[plain], labels[plain]) > 0.95


def test_spacy_reads_both_exports_alike(folder):
    vocab = spacy.load(folder).vocab
    data, words, _ = read_vectors(folder / "vectors.txt", 0)
    assert data.shape == (62, 16)
    np.testing.assert_allclose(data, [vocab[word].vector for word in words], rtol=1e-4)


def test_every_vectors_key_can_be_spelled(tmp_path):
    (tmp_path / "text.txt").write_text("gate 12 opens\ngate 47 shuts\n" * 20)
    shards = tokenize([tmp_path / "text.txt"], tmp_path / "shards", "xx").path
    embed(shards, tmp_path / "out", EmbedSettings(epochs=1))
    vocab = spacy.load(tmp_path / "out").vocab
    assert {vocab.strings[key] for key in vocab.vectors} >= {"gate", "shuts", "12", "47"}


def test_an_occurrence_depends_on_the_words_before_it_in_its_sentence(folder):
    soup, cash = ["cookb", "boilb", "stock"], ["clerkb", "lendb", "stock"]
    vectors = occurrence_vectors(folder, [soup, cash, [], [*soup, "unheard"]])
    assert [own.shape for own in vectors] == [(3, 16), (3, 16), (0, 16), (4, 16)]
    assert np.abs(vectors[0][2] - vectors[1][2]).max() > 0.01
    np.testing.assert_allclose(vectors[3][:3], vectors[0], atol=1e-6)
    with pytest.raises(HucrfError, match="list of words"):
        occurrence_vectors(folder, soup)


def test_one_seed_gives_one_result_and_replaces_an_earlier_one(planted, tmp_path):
    texts = []
    for seed in (0, 1, 0):
        run(planted, tmp_path / "out", seed=seed, max_tokens=2000)
        texts.append((tmp_path / "out" / "vectors.txt").read_text())
    assert texts[0] == texts[2] != texts[1]


def test_a_small_text_is_not_read_until_it_is_learned_by_heart(tmp_path):
    words = np.random.default_rng(0).choice([f"{a}{b}" for a in "abcdefgh" for b in "aeiou"], 1500)
    (tmp_path / "text.txt").write_text("\n".join(map(" ".join, words.reshape(-1, 10))))
    shards = tokenize([tmp_path / "text.txt"], tmp_path / "shards", "xx").path
    chosen, long = (embed(shards, tmp_path / "out", EmbedSettings(epochs=n)) for n in (0, 8))
    assert chosen["perplexity"] < 0.8 * long["perplexity"]
    assert "worse than the unigram" in describe(long)


def test_the_full_softmax_refuses_a_large_vocabulary(planted, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_hucrf.study.language_models.embed.MAX_SOFTMAX_WORDS", 10)
    with pytest.raises(HucrfError, match="--max-words"):
        run(planted, tmp_path / "out", model="lbl")


def test_another_folder_is_left_alone(planted, tmp_path):
    spacy.blank("xx").to_disk(tmp_path)
    with pytest.raises(HucrfError, match="left alone"):
        run(planted, tmp_path)
    assert (tmp_path / "meta.json").exists()


def test_too_little_text_is_an_error(tmp_path):
    (tmp_path / "text.txt").write_text("one short line\nand another\n")
    shards = tokenize([tmp_path / "text.txt"], tmp_path / "shards", "xx")
    with pytest.raises(HucrfError, match="--min-count"):
        embed(shards.path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "glove"}, "cw, lbl, hlbl"),
        ({"width": 0}, "--width"),
        ({"model": "cw", "senses": "recursive"}, "--senses"),
        ({"model": "cw", "tree": "random"}, "--tree"),
    ],
)
def test_bad_settings_name_their_cure(changes, message):
    with pytest.raises(HucrfError, match=message):
        EmbedSettings(**changes)
