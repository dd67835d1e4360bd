"""Unlabeled text as people save it: tables, JSONL and e-mail."""

import csv
import gzip
import json
from email.message import EmailMessage
from pathlib import Path

import pytest
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus import raw
from spacy_hucrf.corpus.decoding import MAX_LINE
from spacy_hucrf.corpus.labelled.options import parse_options
from spacy_hucrf.corpus.shards import Shards

pytestmark = pytest.mark.usefixtures("scratch")


def read(name, content, *columns, **flags):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(raw.Input([Path(name)], columns=columns or ["text"], **flags).records())


def texts(*arguments, **flags):
    return [record.text for record in read(*arguments, **flags)]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        "id,type,message\n1,image,Hi\n2,text,Ann left\n3,text,Bo came\n",
        "user,type,message\nann,text,Hi\nbo,image,Bye\n",
        "user,type,message\nann,text,Hi, you\nbo,image,Bye\ncy,image,Bye\n",
        ",type,message\n0,text,Hi\n",
        "Chats,,\nuser,type,message\nann,text,Hi\n",
        "user,message\nann,a;text;b\n",
        "type\ntext\nimage\n",
        "message\nHi\nBye\nyes, text\n",
    ],
)
def test_a_cell_named_like_the_column_makes_no_header(content):
    with pytest.raises(
        HucrfError, match="a.csv, line [12]: there is no column 'text'.*(type|mess)"
    ):
        read("a.csv", content)


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("title", ["", "Chats\n\n", "Chats{0}{0}\nSaved{0}2024{0}\n{0}{0}\n"])
def test_titles_and_separators(mark, title):
    rows = ["id", "Text", "kind"], ["1", '"a, b; c"', "text"], ["2", "d", ""]
    content = title.format(mark) + "\r\n".join(map(mark.join, rows))
    assert read("a.csv", "\ufeff" + content) == [
        ("a, b; c", {"id": "1", "kind": "text"}, None, title.count("\n") + 2),
        ("d", {"id": "2", "kind": ""}, None, title.count("\n") + 3),
    ]


@pytest.mark.parametrize("above", [0, 2000])
@pytest.mark.parametrize("row", ["7\t{}", "{}\t7", "7\t{}\tx"])
@pytest.mark.parametrize("last", ['a screen of 15"', "no quote", '"Hi" said Ann'])
def test_stray_quotes_in_a_tsv_join_no_rows(above, row, last):
    cells = [*["plain"] * above, '"Great value', "Ann left", "Bo came", last, "Cy too"]
    assert texts("a.tsv", "\n".join(map(row.format, ["text", *cells]))) == cells


@pytest.mark.parametrize("above", [0, 2000])
@pytest.mark.parametrize("header", [["id", "text"], ["text", "id"], ["text"]])
def test_a_tsv_from_a_spreadsheet_keeps_its_quoted_cells(above, header):
    cells = [*["plain"] * above, "long\n" * 2000, 'a screen\nof 15"', "a\tb", '"Hi"']
    with Path("a.tsv").open("w", newline="") as file:
        writer = csv.DictWriter(file, header, delimiter="\t", extrasaction="ignore")
        writer.writeheader()
        writer.writerows({"id": 1, "text": cell} for cell in cells)
    assert texts("a.tsv", Path("a.tsv").read_bytes()) == cells


def test_a_tab_in_quotes_is_text():
    assert texts("a.tsv", 'id\ttext\n1\t"a\tb"\n2\tc\n') == ["a\tb", "c"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"id,subject,body\n1,we met Ann,{toy.TEXT}\n"),
        ("a.jsonl", jsonl({"id": "1", "subject": "we met Ann", "body": toy.TEXT})),
    ],
)
def test_each_column_named_is_tagged(hucrf, model, name, content):
    Path(name).write_text(content)
    hucrf("tag", model, name, "out.jsonl", "--column", "subject", "--column", "body")
    found = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [(x["id"], x["text_column"]) for x in found] == [("1", "subject"), ("1", "body")]
    assert [[(s["text"], s["label"]) for s in x["spans"]] for x in found] == [
        [("Ann", "PER")],
        toy.ENTS,
    ]
    with pytest.raises(HucrfError, match="line 1: .*bdoy"):
        read(name, content, "subject", "bdoy")


def test_no_repeated_option_is_dropped(hucrf):
    flags = "--test", "a.spacy", "--test=b.spacy"
    assert "is given 2 times" in hucrf("teach", "self", *"abc", *flags, exit_code=2)
    assert parse_options("features=a=2 features=b=3", "--convert").features == ["a=2", "b=3"]
    with pytest.raises(HucrfError, match="tag-column twice"):
        parse_options("tag-column=2 tag-column=3", "--convert")


def test_a_record_without_text_is_kept_empty():
    values = [None, "Ann", float("nan"), 42]
    content = jsonl({"id": 0}, *({"id": "a", "text": value} for value in values), {"id": "b"})
    assert texts("a.jsonl", content) == ["", "", "Ann", "", "42", ""]


@pytest.mark.parametrize("record", [{"id": 1}, {"body": "Ann"}, {"text": ["Ann"]}])
def test_a_file_whose_text_is_elsewhere_is_refused(record):
    with pytest.raises(HucrfError, match="a.jsonl, line 1: .*--column"):
        read("a.jsonl", jsonl(record))


def test_the_limit_counts_the_characters_of_the_text_alone():
    text = "я" * MAX_LINE
    assert texts("a.jsonl", jsonl({"text": text, "copy": text})) == [text]
    assert texts("a.csv", f"text,copy\n{text},{text}") == [text]
    with pytest.raises(HucrfError, match="line 1: a text can have at most 1,000,000"):
        read("a.jsonl", jsonl({"text": text + "я"}))


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "Zoë"), ("a.csv", "text\nZoë"), ("a.jsonl", '{"text": "Zoë"}')]
)
def test_encodings_are_named_and_never_guessed(name, content):
    assert texts(name, content.encode("utf-8-sig")) == ["Zoë"]
    assert texts(name, content.encode("utf-16"), encoding="utf-16") == ["Zoë"]
    with pytest.raises(HucrfError, match=f"{name}, line 1: .*as UTF-16 does.*encoding"):
        read(name, content.encode("utf-16"))


def mail(body="Zoë left Oslo.", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Åse Lee <a@example.org>", "Bogotá"
    message["Message-ID"] = "<1@example.org>"
    message.set_content(body, **options)
    return message


HEAD = "From: Åse Lee <a@example.org>\nSubject: Bogotá\n\n"
MAIL = HEAD + "Zoë left Oslo."


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
def test_mail_is_decoded(cte, charset):
    data = mail(cte=cte, charset=charset).as_bytes()
    assert texts("a.eml", data) == texts("a.EML", data.replace(b"\n", b"\r\n")) == [MAIL]
    assert texts("a.eml.gz", gzip.compress(data)) == [MAIL]
    box = (b"From a@example.org Mon Jan  1 10:00:00 2024\n" + data + b"\n") * 2
    assert texts("a.mbox", box) == texts("Inbox", box) == [MAIL] * 2
    assert texts("1704103200.host", b"Return-Path: <a@example.org>\n" + data) == [MAIL]


@pytest.mark.parametrize(
    ("named", "used", "text"),
    [
        ("unknown-8bit", "utf-8", "Zoë"),
        ("windows-874", "cp874", "ไทย"),
        ("ISO-8859-1", "cp1252", "€"),
    ],
)
def test_a_charset_is_read_as_mail_programs_mean_it(named, used, text):
    data = f"Content-Type: text/plain; charset={named}\n\n{text}".encode(used)
    assert texts("a.eml", data) == [text]


def test_a_stub_does_not_hide_the_page_of_a_mail():
    message = mail("See HTML.")
    message.add_alternative("<dl><dt>Sender</dt><dd>Ann Lind, of Bergen</dd></dl>", subtype="html")
    assert texts("a.eml", message.as_bytes()) == [f"{HEAD}Sender\nAnn Lind, of Bergen"]


def test_stray_quotes_that_join_numbered_rows_are_named():
    with pytest.raises(HucrfError, match="a.csv, line 2: a quote joins this row to the next 2"):
        read("a.csv", 'id,text\n1,"Big sale\n2,now on\n3,a screen of 15"\n4,end\n')


def test_each_part_of_a_mail_is_read_once():
    page = "<style>p {}</style><p>Zo&euml; <b>left</b>\n Oslo.</p><p>Bye</p>"
    assert texts("a.eml", mail(page, subtype="html").as_bytes()) == [MAIL + "\nBye"]
    message = mail()
    message.add_alternative(page, subtype="html")
    message.add_attachment(b"\x89PNG", "image", "png")
    message.add_attachment("Ask Bo.", filename="note.txt")
    message.add_attachment(mail("Cy came.", cte="base64"))
    assert texts("a.eml", message.as_bytes()) == [f"{MAIL}\n\nAsk Bo.\n\n{HEAD}Cy came."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (mail(cte="base64").as_string().encode("utf-16"), "UTF-16"),
        (b"Content-Type: text/plain; charset=odd\n\nHi", "unknown encoding: odd"),
    ],
    ids=["utf-16", "charset"],
)
def test_mail_that_cannot_be_decoded_is_named(data, cause):
    with pytest.raises(HucrfError, match=f"a.eml, line 1: .*{cause}"):
        read("a.eml", data)


def test_tokenize_and_teach_read_what_tag_reads(hucrf):
    Path("texts").mkdir()
    Path("texts/a.eml").write_bytes(mail(cte="base64").as_bytes())
    Path("texts/b.csv").write_text("kind,text\nchat,Ann came\n")
    Path("texts/c.csv").write_text("Bo came,Cy too\n")
    Path("texts/d.jsonl").write_text(jsonl({"text": None}, {"text": "Di"}))
    found = list(raw.read_documents([Path("texts")], "utf-8"))
    assert found == [MAIL, "Ann came", "Bo came\nCy too", "", "Di"]
    hucrf("tokenize", "texts", "shards", "--workers", 1)
    words = set(Shards(Path("shards")).words)
    assert {"Zoë", "Bogotá", "Ann", "Cy", "Di"} <= words and not {"base64", "chat"} & words
