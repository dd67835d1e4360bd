import json
import random

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Corpus
from typer.testing import CliRunner

import spacy_hucrf.cli  # noqa: F401
from spacy_hucrf import HucrfError
from spacy_hucrf.cli import app
from spacy_hucrf.corpus.decoding import MAX_LINE
from spacy_hucrf.corpus.labelled import ReadOptions, read, read_labelled, split_docs, write_docs

CLEAN = "Zoë\tB-PER\nLee\tI-PER\nleft\tO\n\nin\tO\nOslo\tB-LOC\n"
EXPECTED = ["Zoë/B-PER Lee/I-PER left/O", "in/O Oslo/B-LOC"]
ROWS = [(1, 1, "Zoë", "B-PER"), (1, 2, "Lee", "I-PER"), (1, 3, "left", "O")]
ROWS += [(2, 1, "in", "O"), (2, 2, "Oslo", "B-LOC")]
NLP = spacy.blank("en")


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "blank", lambda lang: NLP)  # building a tokenizer is slow

    def load(content, name="data.txt", target="ents", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(path, target, options=ReadOptions(**options))

    return load


def tagged(docs):
    return [
        " ".join(f"{t}/{t.ent_iob_ or '?'}{t.ent_type_ and '-' + t.ent_type_}" for t in doc)
        for doc in getattr(docs, "docs", docs)
    ]


def table(row, header="", between="\n"):
    lines = [row.format(s=s, i=i, w=word, t=tag) + "\n" for s, i, word, tag in ROWS]
    return header + "".join(lines[:3]) + between + "".join(lines[3:])


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def conllu(*rows):
    return "".join("{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t{}\n".format(*row.split()) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        "\n\n" + CLEAN.replace("\n\n", "\n\n \n\n"),
        CLEAN.replace("\n\n", "\n\t\n"),
        CLEAN.replace("O\n", "O\t \n"),
        table("{w}   {t} "),
        table("{t}\t{w}"),
        table("{w} NN I-NP {t}"),
        table("{i}\t{w}\t{t}\tO\t-", "# sent_id = 1\n# a remark\n"),
        table("{i} {w} {t}", between=""),
        table("{w} {t}", "# sent_id = 1\n# remark\n# a longer remark\n"),
        table("{t}\t{w}", "Label\tToken\n"),
        table("{w}\t{t}", "word\ttag\n", between="\nword\ttag\n"),
        table('"{w}"\t"{t}"', '"word"\t"tag"\n'),
        table("{w};{t}", "My corpus;\n;\nword;NER\n", between=";\n"),
        table("Sentence: {s},{w},NN,{t}", "sep=,\nSentence #,Word,POS,Tag\n", between=""),
        table("{s},{w},{t}", between=""),
        jsonl(
            {"tokens": ["Zoë", "Lee", "left"], "ner_tags": ["B-PER", "I-PER", "O"]},
            {"tokens": ["in", "Oslo"], "ner_tags": ["O", "B-LOC"]},
        ),
        jsonl(
            {"text": "Zoë Lee left", "spans": [{"start": 0, "end": 8, "label": "PER"}]},
            {"text": "in Oslo", "spans": [{"start": 2, "end": 7, "label": "LOC"}]},
        ),
        jsonl(
            {"text": "Zoë Lee left", "label": [[0, 7, "PER"]]},
            {"text": "in Oslo", "label": [[3, 7, "LOC"], [3, 7, "LOC"]]},
        ),
        json.dumps(
            [
                [
                    "Zoë Lee left",
                    {"entities": [{"start_offset": 0, "end_offset": 7, "label": "PER"}]},
                ],
                ["in Oslo", {"entities": [[3, 7, "LOC"]]}],
            ],
            indent=2,
        ),
    ],
)
def test_forms_of_one_file_agree(load, content):
    assert tagged(load(content)) == EXPECTED


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("IOB1", "I-A I-A I-A B-A O I-B"),
        ("IOB2", "B-A I-A I-A B-A O B-B"),
        ("IOB2", "A-B A-I A-I A-B O B-B"),
        ("IOB2", "b_A i_A i_A b_A o b_B"),
        ("BIOES", "B-A I-A E-A S-A O S-B"),
        ("BILUO", "B-A I-A L-A U-A O U-B"),
        ("BMES", "B-A M-A E-A S-A O S-B"),
    ],
)
def test_schemes(load, scheme, tags):
    labelled = load("".join(f"{w} {t}\n" for w, t in zip("uvwxyz", tags.split(), strict=True)))
    assert tagged(labelled) == ["u/B-A v/I-A w/I-A x/B-A y/O z/B-B"]
    assert (labelled.report.scheme, labelled.report.labels) == (scheme, {"A": 2, "B": 1})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a PER\nb PER\nc E-mail\nd O", "a/B-PER b/I-PER c/B-E-mail d/O"),
        ("a B\nb I\nc O", "a/B-ENTITY b/I-ENTITY c/O"),
        ("a B-Multi-tissue_structure\nb B-to.city", "a/B-Multi-tissue_structure b/B-to.city"),
        ("eggs B-item\nlemon B-item\njuice I-item", "eggs/B-item lemon/B-item juice/I-item"),
        ("# O\n#tag B-X\nyes O", "#/O #tag/B-X yes/O"),
        ("# # I-NP O\nyes UH O B-X", "#/O yes/B-X"),
        ('#\tO\n"\tO\n"hi"\tB-X', '#/O "/O "hi"/B-X'),
        ('""""\tO\nhi\tB-X', '"/O hi/B-X'),
        ('",",O\nhi,B-X', ",/O hi/B-X"),
        ("a B-X\nb _\nc I-X\nd O\ne B-X", "a/B-X b/? c/? d/O e/B-X"),
    ],
)
def test_awkward_tokens_and_labels(load, content, expected):
    assert tagged(load(content)) == [expected]


@pytest.mark.parametrize(("token", "mark"), [("New York", "\t"), ("10\xa0000", " ")])
def test_token_with_a_space(load, token, mark):
    (doc,) = load(f"in{mark}O\n{token}{mark}B-X\n").docs
    assert [t.text for t in doc] == ["in", token]


@pytest.mark.parametrize(
    "marker", ["-DOCSTART- -X- -X- O\n\n", "-DOCSTART-\n", "# newdoc id = a\n"]
)
def test_documents_keep_their_sentences(load, marker):
    docs = load(marker + CLEAN + marker + "Hi\tO\n").docs
    assert [[s.text for s in doc.sents] for doc in docs] == [["Zoë Lee left", "in Oslo"], ["Hi"]]


def test_target_and_options_pick_the_column(load):
    content = "Zoë NNP PROPN B-NP B-PER\nleft VBD VERB B-VP O\n"
    assert [t.tag_ for t in load(content, target="tag").docs[0]] == ["NNP", "VBD"]
    assert [t.pos_ for t in load(content, target="pos").docs[0]] == ["PROPN", "VERB"]
    assert tagged(load(content)) == ["Zoë/B-PER left/O"]
    assert tagged(load(content, token_column=2, tag_column="4")) == ["NNP/B-NP VBD/B-VP"]
    assert tagged(load("Wort\tArt\n" + CLEAN, header=True, tag_column="Art")) == EXPECTED
    assert tagged(load("word tag\nb O", header=False)) == ["word/B-tag b/O"]
    assert tagged(load("a B-X\nb B-X", scheme="io")) == ["a/B-X b/I-X"]
    assert tagged(load("a 1\nb 0", labels=["O", "B-X"])) == ["a/B-X b/O"]
    assert tagged(load(CLEAN.encode("utf-16"), encoding="utf-16")) == EXPECTED


def test_conllu(load):
    content = "# newdoc\n# text = Don't go, du\n" + conllu(
        "1-2 Don't _ _ _",
        "1 Do AUX VB _",
        "2 n't PART RB _",
        "3 go _ VB SpaceAfter=No|NER=B-X",
        "3.1 went VERB VBD _",
        "4 , PUNCT , _",
        "5-6 du _ _ SpaceAfter=No",
        "5 de ADP _ _",
        "6 le DET _ _",
    )
    (doc,) = load(content, target="pos").docs
    assert (doc.text, doc.has_unknown_spaces) == ("Don't go, de le", False)
    assert [t.pos_ for t in doc] == ["AUX", "PART", "", "PUNCT", "ADP", "DET"]
    assert [t.tag_ for t in load(content, target="tag").docs[0]] == ["VB", "RB", "VB", ",", "", ""]
    assert load(content, target="tag", tag_column="upos").docs[0][0].tag_ == "AUX"
    assert tagged(load(content)) == ["Do/O n't/O go/B-X ,/O de/O le/O"]


def test_seq_files(load, tmp_path):
    (tmp_path / "seq.in").write_text("\ufeffZoë  Lee left \nin Oslo\n\n", "utf-8")
    assert tagged(load("B-PER I-PER O\r\nO B-LOC", "seq.out")) == EXPECTED
    assert tagged(read_labelled(tmp_path, "ents")) == EXPECTED
    with pytest.raises(HucrfError, match=r"seq.out, line 2: 0 tag\(s\) for the 2 token"):
        load("B-PER I-PER O\n", "seq.out")


def test_rasa(load):
    content = """nlu:
    - intent: a
      examples: |
        - [Zoë Lee]{"entity": "PER", "role": "x"} left
    - synonym: b
      examples: |
        - not an utterance
    - intent: c
      examples:
      - text: in [Oslo](LOC:oslo)
    """.replace("\n    ", "\n")
    assert tagged(load(content, "nlu.yml")) == EXPECTED
    example = {"text": "in Oslo", "entities": [{"start": 3, "end": 7, "entity": "LOC"}]}
    assert tagged(load(jsonl({"rasa_nlu_data": {"common_examples": [example]}}))) == EXPECTED[1:]


@pytest.mark.parametrize(
    ("spans", "expected", "note"),
    [
        ([[0, 5, "X"]], "New/? York/? Times/O now/O", "line 1: X 'New Y' in 'New York'"),
        ([[0, 8, "X"], [0, 14, "Y"]], "New/B-Y York/I-Y Times/I-Y now/O", "X 'New York'"),
        ([[0, 8, "X"], [4, 14, "Y"]], "New/B-X York/I-X Times/? now/O", "Y 'York Times'"),
        ([[0, 3, "X"], [0, 3, "Y"]], "New/? York/O Times/O now/O", "X/Y 'New'"),
        ([[0, 3, "X"], [4, 8, "x"]], "New/B-X York/B-x Times/O now/O", "'X' and 'x'"),
    ],
)
def test_doubtful_spans_are_reported_and_never_outside(load, spans, expected, note):
    labelled = load(jsonl({"text": "New York Times now", "label": spans}))
    assert tagged(labelled) == [expected]
    assert note in str(labelled.report)


def test_prodigy_answers(load, tmp_path):
    task = {"text": "in Oslo", "spans": [{"start": 3, "end": 7, "label": "LOC"}]}
    answers = [(a, v) for v in ("ner_manual", "ner") for a in ("accept", "reject", "ignore")]
    labelled = load(jsonl(*({**task, "answer": a, "_view_id": view} for a, view in answers)))
    assert len(labelled.report.notes["rejected or ignored answers, skipped"]) == 3
    write_docs(labelled.docs, tmp_path / "out.spacy")
    docs = read_labelled(tmp_path / "out.spacy", "ents").docs
    assert tagged(docs) == ["in/O Oslo/B-LOC", "in/? Oslo/B-LOC", "in/? Oslo/?"]
    assert [(s.text, s.label_) for s in docs[2].spans["incorrect_spans"]] == [("Oslo", "LOC")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "alone\n", {}, "data.txt, line 7: 1 tab-separated column"),
        ("in O\nNew York B-LOC\nnow O", {}, "line 2: 3 space-separated.*tabs or commas"),
        (CLEAN.replace("left\tO", "left\t"), {}, "line 3: the tag is empty"),
        (CLEAN.replace("left\tO", "left\t0"), {}, "line 3: the tag '0' is neither"),
        (("a\tO\n" + CLEAN).encode("cp1252"), {}, "line 2: .*--encoding"),
        (CLEAN.encode("utf-16-le"), {}, "line 1: .*--encoding"),
        (CLEAN, {"encoding": "nonsense"}, "Check --encoding"),
        (" \n", {}, "line 1: the file is empty"),
        ("word\ttag\n", {}, "holds no examples"),
        ("one\ntwo\n", {}, "line 1: each row needs a token and a tag"),
        ("1\t\tO\n2\t\tO\n", {}, "line 1: each row needs a token and a tag"),
        (CLEAN, {"tag_column": 3}, "no column 3"),
        ("a B-X\nb E-X", {"scheme": "iob2"}, "line 2: IOB2 has no tag like 'E-X'"),
        ("a DT\ndog NN", {"target": "pos"}, "line 1: 'DT' is not.*--target tag"),
        (CLEAN, {"target": "ner"}, "--target must be one of ents, spans, tag, pos"),
        (conllu("1 a DET DT _"), {}, "no labels for --target ents"),
        (conllu("1 a DET DT _", "1 b DET DT _"), {}, "line 2: word 1 stands where word 2"),
        (conllu("1 a DET DT _") + "2\tb\n", {}, "line 2: a CoNLL-U row"),
        (jsonl({"tokens": ["a", "b"], "tags": ["O"]}), {}, r"line 1: 1 tag\(s\) for 2 token"),
        (jsonl({"tokens": ["a"], "ner_tags": [3]}), {}, "line 1: .*--labels"),
        (jsonl({"text": "a", "label": []}) + "{oops}", {}, "line 2: not valid JSON"),
        (jsonl([{"text": "a", "label": [[0, 9, "X"]]}]), {}, "record 1: the X span 0-9"),
        (jsonl({"text": "a", "marks": []}), {}, "keys are .*--tag-column"),
        ("nlu:\n- intent: a\n  examples: |\n    - [x](y\n", {"name": "a.yml"}, "line 4: broken"),
        ("not a docbin", {"name": "a.spacy"}, "a.spacy is not a DocBin"),
        pytest.param("a O\n" + "b" * MAX_LINE + " O", {}, "line 2: .*limit is", id="long"),
    ],
)
def test_errors_name_the_line_and_the_cure(load, content, options, message):
    with pytest.raises(HucrfError, match=message):
        load(content, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", table("{i}\t{w}\t{t}", "# newdoc\nid\tword\ttag\n")),
        ("a.csv", table('{s},"{w}",{t}')),
        ("a.conllu", conllu("1-2 ab _ _ _", "1 a X X NER=B-X", "2 b X X _")),
        ("a.json", jsonl({"text": "in Oslo", "spans": [{"start": 3, "end": 7, "label": "L"}]})),
        ("a.json", jsonl([{"tokens": ["in", "Oslo"], "tags": ["O", "B-L"]}])),
        ("a.yml", 'nlu:\n- intent: a\n  examples: |\n    - [x](y) [z]{"entity": "y"}\n'),
    ],
)
def test_a_mutated_file_is_read_or_refused_clearly(load, name, content):
    rng = random.Random(0)
    refused = 0
    for _ in range(150):
        at = rng.randrange(len(content))
        junk = rng.choice(["", *'\t\n ,"#-_01[]{}:\xa0'])
        try:
            load(content[:at] + junk + content[at + rng.randrange(4) :], name)
        except HucrfError as error:
            refused += 1
            assert name in str(error)
    assert 0 < refused < 150


def test_convert_keeps_gold_tokens_and_unknown_labels_for_training(tmp_path):
    source, output = tmp_path / "a.conll", tmp_path / "out" / "a.spacy"
    source.write_text("can't _\nU.S.-made B-MISC\n")
    result = CliRunner().invoke(app, ["convert", str(source), str(output)])
    assert "token 1, tag 2" in result.output and "MISC=1" in result.output
    (example,) = Corpus(output)(NLP)
    assert [t.text for t in example.predicted] == ["can't", "U.S.-made"]
    assert example.get_aligned_ner() == [None, "U-MISC"]

    before = output.read_bytes()
    source.write_text("")
    result = CliRunner().invoke(app, ["convert", str(source), str(output)])
    assert (result.exit_code, output.read_bytes()) == (1, before)


def sentences(count):
    return [Doc(NLP.vocab, words=["number", "x" * (i + 1)]) for i in range(count)]


def texts(parts):
    return {part: [doc.text for doc in docs] for part, docs in parts.items()}


def test_split_is_seeded_and_keeps_copies_together():
    docs = sentences(100) * 2
    parts = texts(split_docs(docs, 0))
    assert [len(parts[part]) for part in ("train", "dev", "test")] == [160, 20, 20]
    assert sum(len(set(each)) for each in parts.values()) == 100
    assert parts == texts(split_docs(docs, 0)) != texts(split_docs(docs, 1))
    assert list(split_docs(docs, 0, ["dev"])) == ["train", "dev"]


def test_split_of_tiny_data():
    assert [len(docs) for docs in split_docs(sentences(3), 0).values()] == [1, 1, 1]
    with pytest.raises(HucrfError, match="2 different sentence"):
        split_docs(sentences(2), 0)


@pytest.mark.parametrize("between", ["\n", ""])
def test_split_cuts_one_long_document_between_sentences(load, between):
    rows = (f"St B-LOC\n. I-LOC\nKilda{i} I-LOC\n. O\n{between}" for i in range(100))
    parts = split_docs(load("-DOCSTART-\n" + "".join(rows)).docs, 0)
    assert [sum(len(doc.ents) for doc in docs) for docs in parts.values()] == [80, 10, 10]
    pieces = [doc for docs in parts.values() for doc in docs]
    assert all(doc.has_unknown_spaces and {len(e) for e in doc.ents} == {3} for doc in pieces)
