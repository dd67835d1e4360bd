"""Runs every command and Python block in the guides. `mkdocs build` follows the pages' links."""

import io
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import labelling
import pytest
import spacy
import srsly
import toy
import yaml

from spacy_hucrf.workflow.project import init_project
from spacy_hucrf.workflow.typed import declared, parse

ROOT = Path(__file__).parents[1]
NAV = yaml.safe_load((ROOT / "mkdocs.yml").read_text("utf-8"))["nav"]
GUIDES = next(x["Guides"] for x in NAV if isinstance(x, dict) and "Guides" in x)
QUICKLY = ["--vars.folds", "2", "--vars.workers", "1"]
NO_THETA = " --vars.pretrain none --vars.teacher none\n"


def blocks(text):
    return re.findall(r"(?s)```(\w*)\n(.*?)```", text)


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


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def command(hucrf, line):
    program, *words = shlex.split(line)
    if program == "pip":
        return python("-m", "pip", *words, "--no-index", "--target", "site")
    if program == "hucrf":
        return label_and_build(words[1:]) if words[0] == "label" else hucrf(*words)
    assert program == "python"
    if "hf:" not in line:
        return python(*words, *QUICKLY * ("all" in words))
    variables = parse([*words, *QUICKLY], declared())[0]  # only this process has torch
    return hucrf("start", "--all", *map("=".join, variables.items()))


@pytest.fixture
def follow(hucrf, scratch, monkeypatch, capsys):
    """Runs a page's blocks in order, and returns their output. `names` has their variables."""

    def run(page, *changes, text=None):
        text, output = text or (ROOT / "docs" / page).read_text("utf-8"), ""
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        for kind, code in blocks(text):
            if kind == "python":
                monkeypatch.syspath_prepend("site")
                exec(code, run.names)
            for line in code.replace("\\\n", "").splitlines() * (kind == "sh"):
                output += command(hucrf, line)
            output += capsys.readouterr().out
        return output

    run.names = {"__name__": "example"}
    return run


def write_files():
    docs = toy.references(spacy.blank("xx").vocab, 600)
    spans = ([[e.start_char, e.end_char, e.label_] for e in doc.ents] for doc in docs)
    records = [{"text": doc.text, "spans": own} for doc, own in zip(docs, spans, strict=True)]
    srsly.write_jsonl("labels.jsonl", records[:60])
    srsly.write_jsonl("test.jsonl", records[60:80])
    rows = ("".join(f"{t} {t.ent_iob_}-{t.ent_type_}\n" for t in doc) for doc in docs[:60])
    Path("labels.conll").write_text("\n".join(rows).replace("O-", "O"))
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("\n".join(doc.text for doc in docs[60:]))


@pytest.fixture
def files(scratch):
    """Labels and raw text."""
    write_files()


@pytest.fixture
def project(files):
    init_project(Path())


@pytest.fixture(scope="module")
def first_run(hucrf, tmp_path_factory):
    """The folder that the first guide's commands leave, and their output."""
    with chdir(folder := tmp_path_factory.mktemp("first")):
        write_files()
        commands = blocks((ROOT / "docs" / GUIDES[0]).read_text("utf-8"))[0][1]
        return folder, "".join(command(hucrf, line) for line in commands.splitlines())


@pytest.fixture
def trained_project(first_run, scratch):
    shutil.copytree(first_run[0], Path(), dirs_exist_ok=True)


@pytest.mark.parametrize("page", GUIDES)
def test_each_guide_has_a_test_that_misses_no_block(page):
    assert f"test_{Path(page).stem.replace('-', '_')}" in globals()
    for kind, code in blocks((ROOT / "docs" / page).read_text("utf-8")):
        is_command = re.search(r"(?m)^(hucrf|python|pip|import|\./run) ", code)
        assert kind in ("sh", "python") or (kind in ("text", "csv", "ini") and not is_command)


def test_labels(follow, trained_project, first_run):
    assert "Cross-validated F1:" in first_run[1]
    _, rest = (ROOT / "docs/guides/labels.md").read_text("utf-8").split("```text", 1)
    output = follow("", ("Ann Smith flew", "Ann flew"), text="```text" + rest)
    assert output.startswith("[('Ann', 'PER'), ('Oslo', 'LOC')]\n")
    assert ",LOC,Oslo," in Path("entities.csv").read_text("utf-8")


def test_term_lists(follow, scratch):
    (terms,) = (x for kind, x in blocks((ROOT / "docs" / GUIDES[1]).read_text()) if kind == "csv")
    Path("terms.csv").write_text(terms)
    Path("texts").mkdir()
    lines = (f"Patient {i} took {i} mg of aspirin for heart failure." for i in range(60))
    Path("texts/a.txt").write_text("\n".join(lines))
    follow("guides/term-lists.md", ("raw texts\n", f"raw texts{NO_THETA}"))
    found = Path("entities.csv").read_text("utf-8")
    assert [found.count(f",{x},") for x in ("Chemical", "Disease", "Dose")] == [60] * 3
    assert Path("metrics/mine.terms.csv").exists() and Path("metrics/mine.rules.csv").exists()


def test_tutorial(follow):
    """The starter corpus takes the place of the download."""
    page, getting = (ROOT / "docs/tutorial.md").read_text("utf-8").split("## If you have no text")
    starter = "--vars.corpus snips", "--vars.corpus starter --vars.name snips"
    output = follow("", starter, text=getting + page)
    assert "Cross-validated F1:" in output and len([*Path("labels-project").rglob("*.whl")]) == 1
    text, found = (Path(x).read_text("utf-8") for x in ("texts/requests.txt", "entities.csv"))
    assert found.count(",TIME,tomorrow,") >= 0.8 * text.count("tomorrow") > 5


def test_few_labels(follow, trained_project):
    pytest.importorskip("torch")
    import tiny

    teacher = f"{tiny.transformer(Path('tiny'))} --vars.pretrain none --vars.teacher_words 500"
    assert "The student" in follow("guides/few-labels.md", ("hf:FacebookAI/roberta-base", teacher))
    assert Path("to-label.jsonl").stat().st_size and Path("suspects.jsonl").exists()


def test_intents(follow, project):
    nlu = "nlu:\n"
    for doc in toy.requests(spacy.blank("xx").vocab, 60):
        text = doc.text
        for ent in reversed(doc.ents):
            text = f"{text[: ent.start_char]}[{ent}]({ent.label_}){text[ent.end_char :]}"
        nlu += f"- intent: {next(iter(doc.cats))}\n  examples: |\n    - {text}\n"
    Path("nlu.yml").write_text(nlu)
    Path("requests.txt").write_text("buy tea now")
    request = "will it rain in Oslo tomorrow", "Ann flew to Oslo"
    output = follow("guides/intents.md", ("nlu.yml\n", f"nlu.yml{NO_THETA}"), request)
    assert output.endswith("fly [('Ann', 'PER'), ('Oslo', 'LOC')]\n")
    assert next(srsly.read_jsonl("parsed.jsonl"))["intent"]["name"] == "buy"


def test_spans(follow, project):
    docs = toy.nested(spacy.blank("xx").vocab, 80)
    spans = ([[x.start_char, x.end_char, x.label_] for x in doc.spans["sc"]] for doc in docs)
    records = ({"text": doc.text, "spans": own} for doc, own in zip(docs, spans, strict=True))
    srsly.write_jsonl("nested.jsonl", records)
    output = follow(
        "guides/spans.md",
        ("target spans\n", f"target spans{NO_THETA}"),
        ("nested.tsv", "nested.jsonl"),
        ("Sie lehrt an der Universität Hamburg.", toy.NESTED_TEXT),
    )
    assert output.endswith(f"{toy.SPANS}\n")


def test_languages(follow, project):
    output = follow("guides/languages.md", ("raw texts\n", f"raw texts{NO_THETA}"))
    assert "de_hucrf_mine" in output and output.endswith("[['B-PER', 'O', 'O', 'B-LOC']]\n")


def test_personal_data(follow, trained_project):
    pytest.importorskip("presidio_analyzer"), pytest.importorskip("presidio_anonymizer")
    output = follow("guides/personal-data.md", ("Ann Smith flew to Oslo. ", "Ann flew to Oslo . "))
    assert re.search(r"Entities with a character left uncovered: +0.00%", output)
    assert re.search(r"<PERSON> flew to <LOCATION> \. .*<PHONE_NUMBER>", output)
    analyzer, nlp = follow.names["analyzer"], follow.names["nlp"]
    scores = {x.entity_type: x.score for x in follow.names["found"]}
    assert scores["PERSON"] == nlp(follow.names["text"]).ents[0]._.hucrf_tagger_confidence
    (bare,) = analyzer.analyze("212-555-0123", "en", ["PHONE_NUMBER"])
    assert scores["PHONE_NUMBER"] > bare.score  # for the word "phone"
    assert {x.entity_type for x in analyzer.analyze("Cy likes tea .", "en")} == {"PERSON", "FOOD"}


def test_shipping(follow, trained_project):
    follow("guides/shipping.md")
    card = Path("packages/en_hucrf_news-1.0.md").read_text("utf-8")
    assert "Measured on the data given" in card and "test.jsonl" not in card
    assert Path("site/en_hucrf_news/__init__.py").exists()


def test_serving(follow, trained_project):
    follow("guides/serving.md")
    body = json.dumps([toy.TEXT, ""]).encode()
    request = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": len(body)}
    (answer,) = follow.names["app"](request, lambda *_: None)
    (person, place), nothing = json.loads(answer)
    assert (person[:3], place[2], nothing) == ([0, 7, "PER"], "LOC", []) and 0.5 < person[3] <= 1


def test_existing_pipeline(follow, trained_project):
    stock = spacy.blank("en")
    stock.add_pipe("entity_ruler", "ner").add_patterns([{"label": "VERB", "pattern": "flew"}])
    stock.to_disk("en_core_web_sm")
    assert follow("guides/existing-pipeline.md") == "(Ann, flew, Oslo)\n"


def test_python(follow, files):
    assert follow("guides/python.md").endswith("(Bo, Rome)\n")
    assert follow.names["tagger"].crf.parameters.frozen.table.size


def test_from_crfsuite(follow):
    assert follow("guides/from-crfsuite.md") == "[['O', 'O', 'B-PER']]\n(Ann, New York)\n"


def test_a_saved_pipeline_can_have_our_tokenizer(follow, trained_project):
    follow("tokenizer.md")
    assert type(follow.names["nlp"].tokenizer).__name__ == "CachingTokenizer"


def test_the_readmes_python(follow, trained_project):
    text = re.sub(r"(?s)```sh.*?```", "", (ROOT / "README.md").read_text("utf-8"))
    assert "('Oslo', 'LOC')" in follow("", text=text)


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md"])
def test_links_into_the_manual_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", (ROOT / page).read_text("utf-8")):
        assert (ROOT / name).exists(), name
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", (ROOT / name).read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in titles]
