import naive
import numpy as np
import pytest
import spacy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.lexicons import read_entries
from spacy_hucrf.model.features import featurizer as featurizer_module
from spacy_hucrf.model.features._spelling import shape
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.lexicon import hash_lexicon
from spacy_hucrf.model.features.templates import parse_templates


@spacy.registry.misc("tests.vowels")
def vowels(word):
    return sum(letter in "aeiou" for letter in word) or None


def features(featurizer, *documents):
    """For each token, its features' keys."""
    batch = naive.batch_of(featurizer, [document.split(" ") for document in documents])
    keys, _, ends = featurizer.extractor.expand(batch, naive.everything(batch))
    return [tuple(sorted(own.tolist())) for own in np.split(keys, ends[:-1])]


def compiled(*templates, **given):
    return Featurizer(parse_templates(templates), {"time": r"\d+:\d\d"}, **given)


def groups(featurizer, *documents):
    """A letter for each token, the same for the same features, or - for none."""
    letters = {(): "-"}
    own = features(featurizer, *documents)
    return "".join(letters.setdefault(keys, chr(96 + len(letters))) for keys in own)


@pytest.mark.parametrize(
    "template, text, expected",
    [
        ("word[0]", "Ann ann 1999 2024 ٢٠٢٤ 99", "abcccd"),
        ("lower[0]", "Ann ANN Ωμέγα ΩΜΈΓΑ", "aabb"),
        ("prefix2[0]", "東京都 東京 京都", "aab"),
        ("suffix2[0]", "Москва КАНВА Москве", "aab"),
        ("lower[-1]", "x y x y ^x y", "abcbab"),
        ("lower[-1]", "x \n y x y \n\n x", "abcba"),
        ("lower[-1]&lower[0]", "x y x y y", "abcbd"),
        ("lower[-1]&lower[0]&lower[1]", "x y x y x", "abcbd"),
        ("lower[-2..-1]", "x y x y z z", "-abbbc"),
        ("regex:time[0]", "9:30 at 12:00 9:300", "a-a-"),
        ("custom:tests.vowels[0]", "tea you sky to", "aa-b"),
    ],
)
def test_which_tokens_share_features(template, text, expected):
    assert groups(compiled(template), text) == expected


@pytest.mark.parametrize(
    "word, expected",
    [
        ("McCoy", "XxXx"),
        ("U.S.", "X.X."),
        ("Élan", "Xx"),
        ("E\u0301lan", "Xx"),
        ("東京", "a"),
        ("हिन्दी", "a"),
        ("000-00", "0-0"),
        ("🙂🙂", "🙂"),
    ],
)
def test_shapes(word, expected):
    assert shape(word) == expected


def test_character_ngrams_ignore_their_place():
    ab, cab = features(compiled("chars2[0]"), "ab cab")
    assert (len(ab), len(cab), len(set(ab) & set(cab))) == (3, 4, 2)


def test_a_capitalised_word_sees_its_other_mentions_in_its_document_only():
    featurizer = compiled("lower[mention-1]")
    assert groups(featurizer, "mr Bo ^mr bo ^dr Cy", "mr Al ^dr AL ^dr Bo") == "-a-----b-a--"


def test_the_cache_is_bounded_and_forgetting_changes_nothing(monkeypatch):
    texts = [" ".join(f"w{chr(300 + i + k)}" for k in range(20)) for i in range(0, 400, 10)]
    texts.append(" ".join(texts))  # more words than the cache holds
    expected = [features(compiled("lower[-1,0]"), text) for text in texts]
    monkeypatch.setattr(featurizer_module, "CACHE_BYTES", 10_000)
    featurizer = compiled("lower[-1,0]")
    assert [features(featurizer, text) for text in texts] == expected
    assert naive.batch_of(featurizer, [["x"]]).words.table.capacity < 100


def lexicon_of(tmp_path, data):
    (tmp_path / "names.txt").write_bytes(data)
    return hash_lexicon(read_entries(tmp_path / "names.txt", "names"), spacy.blank("en").make_doc)


def test_lexicons_mark_the_longest_match_within_a_sentence(tmp_path):
    lexicon = lexicon_of(tmp_path, b"New York\nNew York City\nYork\nWinston-Salem\n")
    featurizer = compiled("lexicon:places[0]", lexicons={"places": lexicon})
    assert groups(featurizer, "in new YORK city york New ^York New York") == "-abcd-dac"
    assert groups(featurizer, "Winston - Salem Winston-Salem York") == "abcdd"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffSão Paulo\r\nRome\r\n",
        "São Paulo\rRome",
        "\n  São\u00a0 Paulo\t\n\n\nRome\nROME\n",
        "Sa\u0303o Paulo\nRome\n",
        "\u200eSão \u200b Pau\u00adlo\nRome\n\u200b\n",
        '"São Paulo"\r\n"Rome"\r\n',
        "São Paulo,12\nRome,3\n",
        "São Paulo,12\nRome\nOslo,1\n",
        'to,count\n"São Paulo","1,200"\n"Rome",3\n"Washington, D.C.",1e+06\n',
        "São Paulo;0,5\nRome;0,25\n",
        "São Paulo\t12\nRome\t3\n",
        "12\tSão Paulo\n3\tRome\n",
        ",name,n\n0,São Paulo,12\n1,Rome,3\n",
        "São Paulo,,\nRome,,\n,,\n",
    ],
)
def test_messy_lexicons_match_like_the_clean_one(tmp_path, text):
    featurizer = compiled("lexicon:a[0]", lexicons={"a": lexicon_of(tmp_path, text.encode())})
    assert groups(featurizer, "to São Paulo Rome to") == "-abc-"


@pytest.mark.parametrize(
    "data, message",
    [
        ("Rome\nSão Paulo".encode("cp1252"), "line 2: not utf-8.*Save it as UTF-8"),
        ("Rome".encode("utf-16-le"), "line 1.*UTF-8"),
        (b"Rome\n" + b"x" * 1001, "line 2.*1000 characters"),
        (b" \n", "is empty"),
        (b"city,country\nRome,Italy\nOslo,Norway\n", "line 2.*several columns.*Keep only"),
        (b"Rome,3\nOslo,2\nWashington, D.C.,1\n", "line 3.*double quotes"),
        (b'Rome,3\n"Oslo,2\nBern,1\nRiga,1\n', "line 2.*not closed"),
        (b"10001\t3\n10002\t4\n", "no column of words"),
        (b'{"label": "LOC", "pattern": "Rome"}\n', "line 1: this is JSON"),
        (b'[\n "Rome",\n "Oslo"\n]\n', "line 1: this is JSON"),
    ],
)
def test_bad_lexicons_are_refused(tmp_path, data, message):
    with pytest.raises(HucrfError, match=f"names.txt.*{message}"):
        lexicon_of(tmp_path, data)


@pytest.mark.parametrize(
    "entries",
    [
        ["Washington, D.C.", "Paris, Texas"],
        ["2,4-D", "1,2-dichloroethane"],
        ["1,000", "2,500"],
        ["May 5, 2020", "Main Street, 5"],
        ['"Weird Al" Yankovic', '12" single', "Boeing 747", "a,b"],
    ],
)
def test_a_plain_list_keeps_its_commas_and_quotes(tmp_path, entries):
    (tmp_path / "names.txt").write_text("\n".join(entries))
    assert read_entries(tmp_path / "names.txt", "names") == entries


@pytest.mark.parametrize("text", ["Oslo, 12\nRome, 3\n", "Oslo,12\nRome\n", "Oslo\nRome\n"])
def test_a_file_named_csv_is_a_table(tmp_path, text):
    (tmp_path / "names.csv").write_text(text)
    assert read_entries(tmp_path / "names.csv", "names") == ["Oslo", "Rome"]


def test_a_workbook_is_named_for_what_it_is(tmp_path):
    (tmp_path / "names.xlsx").write_bytes(b"PK\3\4\xff")
    with pytest.raises(HucrfError, match="names.xlsx is a workbook.*CSV"):
        read_entries(tmp_path / "names.xlsx", "names")


def test_a_missing_lexicon_is_named(tmp_path):
    with pytest.raises(HucrfError, match="Cannot read the lexicon .*absent"):
        read_entries(tmp_path / "absent", "names")
