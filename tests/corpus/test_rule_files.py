"""Reading rules, as people save them."""

import json

import pytest

from spacy_hucrf.base.errors import HucrfError
from spacy_hucrf.corpus import rules
from spacy_hucrf.corpus.rules import read_rules
from spacy_hucrf.corpus.tables import write_table
from spacy_hucrf.model.rules.rule import Rule

WANTED = [
    Rule("DRUG", "term", "aspirin"),
    Rule("DRUG", "term", "2,4-D"),
    Rule("ILL", "term", "flu"),
]


@pytest.fixture
def read(tmp_path):
    def read(text, name="rules.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_rules(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'label,term\nDRUG,aspirin\nDRUG,"2,4-D"\nILL,flu',
        "\ufeffTerm;Label;Note\r\naspirin;DRUG;old\r\n2,4-D;DRUG;\r\n;;\r\nflu ; ILL\r\n",
        "sep=;\nlabel;term\nDRUG;aspirin\nDRUG;2,4-D\nDRUG;aspirin\nILL;\nILL;flu\n",
        "label\tterm\nDRUG\taspirin\nDRUG\t2,4-D\n\ufefflabel\tterm\nILL\tflu\n",
        'label,type,pattern\nDRUG,a,aspirin\nDRUG,b,"2,4-D"\nILL,c,flu',
        'My list\n\ncategory, phrase\nDRUG, aspirin\nDRUG, "2,4-D"\nILL, flu\u200b\n',
        "\n".join(json.dumps(rule.as_record()) for rule in WANTED),
        json.dumps([rule.as_record() for rule in WANTED], indent=2),
    ],
)
def test_a_table_is_read_however_it_was_saved(read, text):
    assert read(text) == WANTED


def test_a_folder_holds_lists_and_tables(tmp_path):
    (tmp_path / "DRUG.txt").write_bytes(b"\xef\xbb\xbfTerm\r\naspirin\r\n\r\n2,4-D\r\n")
    (tmp_path / "LATER.txt").write_text("\n")
    (tmp_path / "README.txt").write_text("These are my lists")
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    (tmp_path / "more.csv").write_text("label,term,count\nILL,flu,3")
    assert read_rules(tmp_path) == WANTED


def test_a_label_is_one_label_in_any_case(read, tmp_path):
    assert {rule.label for rule in read("label,term\ndrug,a\nDRUG,b\nDRUG,c")} == {"DRUG"}
    assert {rule.label for rule in read_rules(tmp_path / "rules.csv", ["Drug"])} == {"Drug"}


def test_json_may_stand_between_a_language_models_fences(read):
    assert read('```json\n{"label": "ILL", "term": "flu"}\n```', "rules.json") == WANTED[2:]


def test_a_rulers_plain_patterns_become_terms(read):
    patterns = ["Apple", [{"LOWER": "new"}, {"lower": "york"}], [{"TEXT": "US"}], [{"SHAPE": "dd"}]]
    lines = (json.dumps({"label": "X", "pattern": pattern, "id": "1"}) for pattern in patterns)
    assert read("\n".join(lines), "patterns.jsonl") == [
        Rule("X", "term", "Apple", "exact"),
        Rule("X", "term", "new york", "any"),
        Rule("X", "term", "US", "exact"),
        Rule("X", "pattern", [{"SHAPE": "dd"}]),
    ]


def test_terms_and_regular_expressions_share_a_table(read):
    found = read('label,term,regex,case\nID,,"\\d{2,3}",\nORG,Apple,,Exact')
    assert found == [Rule("ID", "regex", r"\d{2,3}"), Rule("ORG", "term", "Apple", "exact")]


def test_our_own_tables_are_safe_to_open_and_read_back(tmp_path):
    write_table(path := tmp_path / "terms.csv", [("label", "term"), ("X", "=SUM(1)"), ("X", "é")])
    assert "'=SUM" in path.read_text("utf-8")
    assert [rule.value for rule in read_rules(path)] == ["=SUM(1)", "é"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("aspirin\nflu", "line 1: there is no header"),
        ("label,term\n", "holds no rule"),
        ("label,term\nA,b\n,c", "line 3: a rule needs a label"),
        ("label,term\nA,b\nA,2,4-D", "line 3: the row has more cells"),
        ('label,term\nA,"b\nA,c\nA,d', "line 2: a quote is not closed"),
        ("label,term,Term\nA,b,c", "two columns could be the term"),
        ("label,term,regex\nA,pasted,12", "line 2: the row has both a term and a regex"),
        ("label,pattern\nA,\\d+ mg", "Name its column regex"),
        ("label,regex,case\nA,b,any", "Start a regular expression with"),
        ("label,regex\nA,(b", "line 2: the regular expression is not valid"),
        ("label,regex\nA,b*", "matches empty text"),
        ("label,term,case\nA,b,upper", "Use one of: any, exact, capital"),
        ("label,term\nA," + "b" * 1001, "up to 1,000 characters"),
        ('{"label": "A", "term": 3}', "3 is not a term"),
        ('{"label": "A"}', "a rule needs a label, and a term"),
        ('{"label": "A", "term": "b"}\n[1]', "line 2: a rule is an object"),
        ('{"label": "A", "pattern": [{"POS": "NOUN"}]}', "reads POS, which raw text lacks"),
        ('{"label": "A", "pattern": [{"LOWR": "a"}]}', "spaCy does not accept"),
        ('{"label": "A", "pattern": [{"TEXT": {"REGEX": "("}}]}', "is not valid"),
        ("label,term\nA,é".encode("cp1252"), "line 2: not utf-8 text"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(HucrfError, match=message):
        read(text)


def test_limits_are_kept(read, monkeypatch):
    monkeypatch.setattr(rules, "MAX_OTHERS", 1)
    with pytest.raises(HucrfError, match="over 1 regular"):
        read("label,regex\nA,b\nA,c")
    with pytest.raises(HucrfError, match="is a workbook"):
        read(b"PK", "rules.xlsx")
