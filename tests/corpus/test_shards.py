import gzip
import shutil
from collections import Counter

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus import raw
from spacy_hucrf.corpus import tokenize as tokenize_module
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import open_executor

LINES = [
    "Mr. O'Neil didn't pay $3.50 (or €4) for the e-mail, he said :-)",
    "\tSee  https://example.org/a?b=1, U.S.-based…\u00a0firms can't!",
    "Zoë ran 10km.",
]
NUMBERED = "".join(f"line {i} ends\n" for i in range(300))


def lines_of(shards):
    """Sorted, with a bar after each token."""
    ids = [i for shard in range(len(shards)) for i in shards.ids(shard)]
    return sorted("".join(shards.words[i] + "|" if i else "\n" for i in ids).splitlines())


def run(tmp_path, content, name="text.txt", **options):
    source = tmp_path / name
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    return tokenize([source], tmp_path / "shards", **options)


@pytest.mark.parametrize(("lang", "lines"), [("en", LINES), ("zh", ["我 爱北京。", "你好"])])
def test_tokens_are_spacys_without_white_space(tmp_path, lang, lines):
    shards = run(tmp_path, "\n \n\n".join(lines), lang=lang)
    tokens = [[t.text for t in doc if not t.is_space] for doc in spacy.blank(lang).pipe(lines)]
    assert lines_of(shards) == sorted("|".join(line) + "|" for line in tokens)
    counts = Counter(token for line in tokens for token in line)
    assert dict(zip(shards.words, shards.counts, strict=True)) == {"": len(lines), **counts}
    assert shards.words[0] == ""
    assert shards.counts[1:].tolist() == sorted(counts.values(), reverse=True)
    assert (shards.lang, shards.n_tokens, shards.ids(0).dtype) == (lang, counts.total(), "uint32")


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", "\ufeffun café\r\n\r\nnoir\r\n".encode(), "utf-8"),
        ("a.txt", "un café\rnoir".encode("cp1252"), "cp1252"),
        ("a.txt", "un café\nnoir".encode("utf-16"), "utf-16"),
        ("a.txt.gz", gzip.compress("un café\nnoir".encode(), mtime=0), "utf-8"),
        ("a.jsonl", b'{"text": "un caf\\u00e9"}\n\n{"id": 2, "text": "noir"}', "utf-8"),
        ("a.jsonl.gz", gzip.compress('{"text": "un café\\nnoir"}'.encode(), mtime=0), "utf-8"),
    ],
)
def test_every_form_gives_the_same_text(tmp_path, name, content, encoding):
    assert lines_of(run(tmp_path, content, name, encoding=encoding)) == ["noir|", "un|café|"]


def test_a_folder_is_read_whole_and_a_docbin_keeps_its_tokens(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.txt").write_text("can't")
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    vocab = spacy.blank("en").vocab
    split = Doc(vocab, ["can't", " ", "go", "New York"], sent_starts=[True, False, False, True])
    DocBin(docs=[split, Doc(vocab, ["one", "line"]), Doc(vocab, [])]).to_disk(tmp_path / "b.spacy")
    for _ in range(2):  # The second run must not read the output of the first.
        shards = tokenize([tmp_path], tmp_path / "shards")
        assert lines_of(shards) == ["New York|", "can't|go|", "ca|n't|", "one|line|"]


def test_every_shard_is_a_mix_of_whole_lines(tmp_path):
    shards = run(tmp_path, "first half\n" * 500 + "second half\n" * 500, shard_tokens=500)
    assert len(shards) == 4
    for i in range(4):
        assert (shards.ids(i)[2::3] == 0).all()
        assert 100 < (shards.ids(i) == shards.words.index("first")).sum() < 150


@pytest.mark.parametrize("batch", [50, 10**6])
def test_max_tokens_stops_at_the_end_of_a_line(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(tokenize_module, "_BATCH_CHARACTERS", batch)
    shards = run(tmp_path, NUMBERED, max_tokens=28)
    assert lines_of(shards) == [f"line|{i}|ends|" for i in range(10)]
    assert len(shards.words) == 13


def test_batches_and_workers_do_not_change_the_result(tmp_path, monkeypatch):
    fingerprint = run(tmp_path, NUMBERED).fingerprint
    monkeypatch.setattr(tokenize_module, "_BATCH_CHARACTERS", 500)
    with open_executor(2) as executor:
        assert run(tmp_path, NUMBERED, executor=executor).fingerprint == fingerprint
    assert run(tmp_path, NUMBERED.replace("7", "x")).fingerprint != fingerprint


def test_a_very_long_chunk_stays_whole(tmp_path):
    assert run(tmp_path, "!" * 100_000).words == ["", "!" * 100_000]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"fine\ncaf\xe9\n", "a.txt, line 2: not utf-8 text.*--raw-encoding"),
        ("a.txt", b"a\0b\0", "a.txt, line 1: not utf-8 text"),
        ("a.txt", b"fine\n" + b"x" * (raw.MAX_LINE + 1), "line 2: longer than the limit"),
        ("a.txt", b" \n\n", "There is no text in .*a.txt"),
        ("a.gz", gzip.compress(NUMBERED.encode())[:-20], r"a.gz, line \d+: cannot be read"),
        ("a.gz", b"plain", "a.gz, line 1: cannot be read"),
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}', 'line 2: not a JSON object with a "text"'),
        ("a.jsonl", b'{"text": "a"}\n{"text": "b', "line 2: not a JSON object"),
        ("a.jsonl", b'["a"]', "line 1: not a JSON object"),
        ("a.spacy", b"junk", "a.spacy is not a DocBin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_text_is_refused_and_leaves_nothing(tmp_path, name, content, message):
    with pytest.raises(HucrfError, match=message):
        run(tmp_path, content, name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "zz"}, "cannot tokenise the language 'zz'"),
        ({"encoding": "utf-9"}, "not a text encoding"),
        ({"max_tokens": -1}, "--max-tokens"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, message):
    with pytest.raises(HucrfError, match=message):
        run(tmp_path, "text", **options)


def test_a_missing_source_is_refused(tmp_path):
    with pytest.raises(HucrfError, match="gone does not exist"):
        tokenize([tmp_path / "gone"], tmp_path / "shards")


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    notes = run(tmp_path, "text").path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(HucrfError, match="left alone"):
        run(tmp_path, "text")
    assert notes.read_text() == "mine"


def test_damaged_missing_and_foreign_shards_are_refused(tmp_path):
    folder = run(tmp_path, NUMBERED, shard_tokens=200).path
    shutil.copy(folder / "00003.hucrf", folder / "00000.hucrf")
    (folder / "00001.hucrf").unlink()
    (folder / "00002.hucrf").write_bytes((folder / "00002.hucrf").read_bytes()[:-9])
    for i, message in enumerate(["does not belong", "is missing", "is truncated"]):
        with pytest.raises(HucrfError, match=f"0000{i}.hucrf {message}.*hucrf tokenize"):
            Shards(folder).ids(i)
