"""Runs the manual's examples, and follows its links."""

import io
import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import labelling
import pytest
import spacy
import srsly
import toy

from spacy_hucrf.workflow.project import init_project

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
QUICKLY = " --vars.folds 2 --vars.workers 1"


def label_and_build(arguments):
    with labelling.served(*arguments, "--no-browser") as server:
        server.answer(35, {"TIME": ["tomorrow"]})
        for key in server.client.get("api/passages?words=tomorrow").json()["keys"][:5]:
            text = server.ask("GET", f"passages/{key}")["text"]
            marks = labelling.right_marks(text, {"TIME": ["tomorrow"]})
            server.ask("PUT", f"answers/{key}", marks=marks, labels=["TIME"])
        server.ask("POST", "build")
        while (build := server.ask("GET", "state")["build"])["running"]:
            time.sleep(0.5)
    assert build["step"] == build["steps"][-1] and not build["fault"], build["log"]
    assert [Path(path).exists() for path in build["made"].values()] == [True] * 3
    return build["log"]


@pytest.fixture
def follow(hucrf, scratch, monkeypatch, capsys):
    """Runs a page's `sh` and `python` blocks in order. Returns their output and their variables."""

    def command(line):
        words = shlex.split(line + QUICKLY * ("project run all" in line), comments=True)
        if words[0] == "cd":
            monkeypatch.chdir(words[1])
            return ""
        assert words[0] == "python"
        if words[3:5] == ["hucrf", "label"]:
            return label_and_build(words[5:])
        if words[1:4] == ["-m", "spacy", "hucrf"]:
            return hucrf(*words[4:])
        done = subprocess.run([sys.executable, *words[1:]], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(page, changes=(), kinds="sh|python", n_blocks=None):
        text, output, names = (ROOT / page).read_text("utf-8"), "", {"__name__": "example"}
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        for kind, code in re.findall(rf"(?s)```({kinds})\n(.*?)```", text)[:n_blocks]:
            if kind == "python":
                exec(code, names)
            output += "".join(map(command, code.splitlines() * (kind == "sh")))
            output += capsys.readouterr().out
        return output, names

    return run


@pytest.fixture
def files(scratch):
    """A project with labels and raw text."""
    init_project(Path())
    docs = toy.references(spacy.blank("xx").vocab, 600)
    spans = ([[e.start_char, e.end_char, e.label_] for e in doc.ents] for doc in docs)
    records = [{"text": doc.text, "spans": own} for doc, own in zip(docs, spans, strict=True)]
    srsly.write_jsonl("labels.jsonl", records[:60])
    rows = ("".join(f"{t} {t.ent_iob_}-{t.ent_type_}\n" for t in doc) for doc in docs[:60])
    Path("labels.conll").write_text("\n".join(rows).replace("O-", "O"))
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("\n".join(doc.text for doc in docs[60:]))


@pytest.fixture
def best(files, trained):
    Path("training/mine").mkdir(parents=True)
    trained.to_disk("training/mine/model-best")


def test_the_tutorial(follow):
    """The starter corpus takes the place of the download."""
    changes = [("--vars.corpus snips", "--vars.corpus starter --vars.name snips")]
    output, _ = follow("docs/tutorial.md", changes)
    assert "Cross-validated F1:" in output and len([*Path("labels-project").rglob("*.whl")]) == 1
    text, found = (Path(x).read_text("utf-8") for x in ("texts/requests.txt", "entities.csv"))
    assert found.count(",TIME,tomorrow,") >= 0.8 * text.count("tomorrow") > 5


def test_few_labels(follow, files):
    assert "On the dev part" in follow("docs/guides/few-labels.md")[0]
    assert Path("to-label.jsonl").stat().st_size and Path("metrics/mine.suspects.jsonl").exists()


def test_an_existing_pipeline(follow, best):
    stock = spacy.blank("en")
    stock.add_pipe("entity_ruler", "ner").add_patterns([{"label": "VERB", "pattern": "flew"}])
    stock.to_disk("en_core_web_sm")
    assert follow("docs/guides/existing-pipeline.md")[0].startswith("(Ann, flew, Oslo)")
    card = Path("packages/en_hucrf_combined-0.1.0.md").read_text()
    assert "Measured on the data given" in card and "labels.jsonl" not in card


def test_from_crfsuite(follow):
    assert follow("docs/guides/from-crfsuite.md")[0] == "(Ann, New York)\n"


def test_serving(follow, best):
    app, body = follow("docs/guides/serving.md")[1]["app"], json.dumps([toy.TEXT, ""]).encode()
    (answer,) = app({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": len(body)}, lambda *_: None)
    (person, place), nothing = json.loads(answer)
    assert (person[:3], place[2], nothing) == ([0, 7, "PER"], "LOC", []) and 0.5 < person[3] <= 1


def test_another_language(follow, files):
    output, _ = follow("docs/guides/languages.md", [("--vars.raw texts", "--vars.pretrain none")])
    assert "de_hucrf_mine" in output and output.endswith("[['B-PER', 'O', 'O', 'B-LOC']]\n")


def test_training_from_python(follow, files):
    output, names = follow("docs/guides/python.md")
    assert output.endswith("(Bo, Rome)\n")
    assert names["nlp"].get_pipe("hucrf_tagger").crf.parameters.frozen.table.size


def test_intents(follow, files):
    docs = toy.requests(spacy.blank("xx").vocab, 60)
    nlu = "nlu:\n"
    for doc in docs:
        text = doc.text
        for ent in reversed(doc.ents):
            text = f"{text[: ent.start_char]}[{ent}]({ent.label_}){text[ent.end_char :]}"
        nlu += f"- intent: {next(iter(doc.cats))}\n  examples: |\n    - {text}\n"
    Path("nlu.yml").write_text(nlu)
    Path("requests.txt").write_text("buy tea now")
    output, _ = follow("docs/intents.md", [("nlu.yml\n", "nlu.yml --vars.pretrain none\n")])
    assert output.endswith("fly (Ann, Oslo)\n")
    assert next(srsly.read_jsonl("parsed.jsonl"))["intent"]["name"] == "buy"


def test_nested_entities(follow, files):
    docs = toy.nested(spacy.blank("xx").vocab, 80)
    spans = ([[x.start_char, x.end_char, x.label_] for x in doc.spans["sc"]] for doc in docs)
    records = ({"text": doc.text, "spans": own} for doc, own in zip(docs, spans, strict=True))
    srsly.write_jsonl("nested.jsonl", records)
    output, _ = follow("docs/spans.md", [("target spans\n", "target spans --vars.pretrain none\n")])
    assert output.endswith(f"{toy.SPANS}\n")


def test_the_readmes_python(follow, best):
    assert (
        "Ann"
        in follow(
            "README.md", [("/starter/", "/mine/"), ("wake me up at 7 am", "Ann flew")], "python"
        )[0]
    )


@pytest.mark.parametrize(
    ("page", "printed"),
    [("estimator", "[['O', 'O', 'B-PER']]\n"), ("component", "(Ann, Oslo)\n")],
)
def test_a_reference_pages_first_example(follow, best, page, printed):
    assert follow(f"docs/{page}.md", kinds="python", n_blocks=1)[0] == printed


def test_a_saved_pipeline_can_have_our_tokenizer(follow, best):
    assert type(follow("docs/tokenizer.md")[1]["nlp"].tokenizer).__name__ == "CachingTokenizer"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```|`[^`]*`(?!\])", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        assert (target := page.parent / name if name else page).exists(), name
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in titles]
