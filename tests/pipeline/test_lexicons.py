"""Lexicons that change after training."""

import json
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc
from spacy.training import Example
from typer.testing import CliRunner

from spacy_hucrf import HucrfError, HucrfWarning
from spacy_hucrf.cli import app
from spacy_hucrf.corpus.lexicons import read_entries

SONGS = ["blue moon", "hello", "let it be", "yesterday", "fix you", "creep"]
OTHERS = ["something nice", "music", "a little louder", "again", "with me", "outside"]
RASA = """nlu:
- lookup: song
  examples: |
    - purple rain
    - R.E.M. live
- lookup: city
  examples: |
    - Oslo
"""


def trained(folder, **trainer):
    """The words alone settle the training data, so nothing but dropout makes the list matter."""
    (folder / "songs.txt").write_text("\n".join(SONGS))
    nlp = toy.blank(
        {"lexicons": {"song": str(folder / "songs.txt")}},
        templates=["base.v1", "lexicon:song[0]"],
        trainer=trainer,
    )
    docs = []
    for phrase in (SONGS + OTHERS) * 5:
        words = phrase.split()
        tags = ["B-SONG"] + ["I-SONG"] * (len(words) - 1) if phrase in SONGS else ["O"] * len(words)
        docs.append(Doc(nlp.vocab, ["play", *words, "now"], ents=["O", *tags, "O"]))
    return toy.train(nlp, [Example(nlp.make_doc(doc.text), doc) for doc in docs])


@pytest.mark.parametrize("compact", [False, True])
def test_new_entries_are_found_and_saved(tmp_path, compact):
    nlp, text = trained(tmp_path, member_dropout=0.5, match_dropout=0), "play Sweet-Dreams now"
    if compact:
        toy.pipe(nlp).compact()
    assert toy.ents(nlp("play something sweet now")) == []
    toy.pipe(nlp).set_lexicon("song", iter(["sweet-dreams", "something sweet"]))
    nlp.to_disk(tmp_path / "model")
    for each in (nlp, spacy.load(tmp_path / "model")):
        assert toy.ents(each(text)) == [("Sweet-Dreams", "SONG")]
        assert toy.ents(each("play something sweet now")) == [("something sweet", "SONG")]
    toy.pipe(nlp).set_lexicon("song", [])
    assert toy.ents(toy.copy_of(nlp)("play something sweet now")) == []


def test_hiding_the_members_makes_the_list_count_for_more(tmp_path):
    new = ["something sweet", "imagine", "come as you are", "little lies", "stay with me", "music"]

    def found(member_dropout):
        nlp = trained(tmp_path, match_dropout=0, member_dropout=member_dropout)
        toy.pipe(nlp).set_lexicon("song", new)
        return sum(toy.ents(nlp(f"play {song} now")) == [(song, "SONG")] for song in new)

    assert found(0.5) >= found(0) + 2


@pytest.mark.parametrize(
    ("name", "entries", "message"),
    [
        ("songs", ["a"], "trained with: song"),
        ("song", "songs.txt", "list of entries"),
        ("song", [3], "3 is not a lexicon entry"),
        ("song", Path("absent.txt"), "Cannot read the lexicon absent.txt"),
    ],
)
def test_a_refusal_leaves_the_lexicon_as_it_was(tmp_path, name, entries, message):
    tagger = toy.pipe(trained(tmp_path))
    before = tagger.to_bytes()
    with pytest.raises(HucrfError, match=message):
        tagger.set_lexicon(name, entries)
    assert tagger.to_bytes() == before


def test_entries_are_split_by_the_tokenizer_that_training_had(tmp_path):
    nlp = trained(tmp_path)
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.replace("_", " ").split())
    (tmp_path / "songs.txt").write_text("Oslo")
    toy.train(nlp, epochs=0)
    toy.pipe(nlp).set_lexicon("song", ["new_song"])
    assert toy.pipe(nlp).predict([nlp.make_doc("new_song")]).prediction.batch.token_attributes.all()


def test_the_command_takes_rasas_lookup_table(tmp_path):
    trained(tmp_path).to_disk(tmp_path / "model")
    (tmp_path / "nlu.yml").write_text(RASA)
    arguments = ["set-lexicon", str(tmp_path / "model"), "song", str(tmp_path / "nlu.yml")]
    assert "2 entries" in CliRunner().invoke(app, arguments).output
    doc = spacy.load(tmp_path / "model")("play purple rain now")
    assert toy.ents(doc) == [("purple rain", "SONG")]


def test_lookup_tables_are_chosen_by_name(tmp_path):
    (tmp_path / "nlu.yml").write_text(RASA)
    assert read_entries(tmp_path, "city") == ["Oslo"]
    with pytest.raises(HucrfError, match="It has: song, city"):
        read_entries(tmp_path / "nlu.yml", "town")
    (tmp_path / "nlu.md").write_text("## lookup:city\n- Oslo\n")
    with pytest.raises(HucrfError, match="line 1: this is Rasa's Markdown"):
        read_entries(tmp_path / "nlu.md", "city")
    tables = [{"name": "city", "elements": ["Rome"]}]
    (tmp_path / "old.json").write_text(json.dumps({"rasa_nlu_data": {"lookup_tables": tables}}))
    assert read_entries(tmp_path / "old.json", "town") == ["Rome"]


def test_a_match_is_hidden_whole_and_at_its_rate(tmp_path):
    nlp = trained(tmp_path)
    batch = toy.pipe(nlp).predict([nlp.make_doc("let it be")] * 1000).prediction.batch
    toy.pipe(nlp).crf.featurizer.extractor.hide_matches(batch, 0.2, 0.3, 0)
    kept = batch.token_attributes.reshape(-1, 3) != 0
    assert np.array_equal(kept.all(1), kept.any(1)) and kept.mean() == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("recase", [str, str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("Norvik Freight Inc.", "Norvik Freight Inc."),
        ("norvik freight inc.", "Norvik Freight Inc."),
        ("St. Albans", "St. Albans"),
        ("Gießen", "Gießen"),
        ("GIESSEN", "Gießen"),
        ("İzmir", "İzmir"),
        ("Diyarbakır", "Diyarbakır"),
        ("Αθήνα", "ΑΘΗΝΑ"),
        ("Don't Stop", "Don’t Stop"),
        ("U.S. Route 66", "U.S. Route 66"),
        ("北京大学", "北京 大学"),
    ],
)
@pytest.mark.filterwarnings("ignore:The lexicon .song. matches nothing")
def test_an_entry_matches_in_any_case_however_it_is_cut(tmp_path, entry, text, recase):
    nlp = toy.train(trained(tmp_path), epochs=0)
    toy.pipe(nlp).set_lexicon("song", [entry])
    doc = nlp.make_doc(f"to {recase(text)} today")
    marks = toy.pipe(nlp).predict([doc]).prediction.batch.token_attributes.ravel()
    assert (marks != 0).tolist() == [False, *[True] * (len(doc) - 2), False]


def test_words_do_not_run_together_to_match(tmp_path):
    nlp = trained(tmp_path)
    toy.pipe(nlp).set_lexicon("song", ["Ina", "the rapist"])
    batch = toy.pipe(nlp).predict([nlp.make_doc("in a therapist")]).prediction.batch
    assert not batch.token_attributes.any()


@pytest.mark.parametrize(("n_listed", "repeats", "hidden"), [(20, 1, 0.8), (20, 2, 0), (60, 1, 0)])
def test_a_list_made_from_the_training_data_is_trusted_less(tmp_path, n_listed, repeats, hidden):
    songs = [f"song {a}{b}" for a in "abcdef" for b in "abcdefghij"]
    (tmp_path / "songs.txt").write_text("\n".join(songs[:n_listed]))
    nlp = toy.blank({"lexicons": {"x": str(tmp_path / "songs.txt")}}, templates=["lexicon:x[0]"])
    tags = ["O", "B-SONG", "I-SONG"]
    docs = [Doc(nlp.vocab, ["play", *song.split()], ents=tags) for song in songs[:20] * repeats]
    toy.train(nlp, toy.examples_of(nlp, docs), epochs=0)
    assert toy.pipe(nlp).crf.settings.match_dropout == hidden


def test_each_lexicon_s_matches_are_reported(tmp_path, capsys):
    files = {"places": "New York\nYork\nRome\n", "pets": "Rex 12\nTom 3\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lexicons = {name: str(tmp_path / name) for name in files}
    nlp = toy.blank({"lexicons": lexicons}, templates=[f"lexicon:{name}[0]" for name in files])
    docs = toy.references(nlp.vocab)
    with pytest.warns(HucrfWarning, match="'pets' matches nothing.*pets has one entry") as caught:
        nlp.initialize(lambda: toy.examples_of(nlp, docs))
    n = sum(span.text in ("New York", "Rome") for doc in docs for span in doc.ents)
    assert f"'places': {n} matches in {sum(map(len, docs))} words" in capsys.readouterr().out
    assert [warning.category for warning in caught].count(HucrfWarning) == 1
