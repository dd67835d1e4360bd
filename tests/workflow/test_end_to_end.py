"""One run of `spacy project run all`, and what users do with its results."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import spacy

from spacy_hucrf.tools.shipping import package

CODE = """
import spacy

spacy.registry.misc("length")(lambda word: len(word))
"""
TEXT = "Grace Hopper flew to Cape Town on Friday"
ENTS = [["Grace Hopper", "PER"], ["Cape Town", "LOC"]]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, make_project):
    folder = make_project(tmp_path_factory.mktemp("a project"))
    (folder / "train.tsv").rename(folder / "Ada's labels; é.tsv")
    (folder / "my-code.py").write_text(CODE)
    preset = (folder / "configs/ner.cfg").read_text()
    (folder / "configs/own.cfg").write_text(preset.replace('.v1"]', '.v1", "custom:length[0]"]'))
    variables = {
        "corpus": "mine",
        "name": "my-data",
        "train": "Ada's labels; é.tsv",
        "convert": "scheme=iob2 tag-column=2",
        "raw": "raw.txt",
        "preset": "own",
        "code": "my-code.py",
        "workers": "1",
    }
    flags = [word for name, value in variables.items() for word in (f"--vars.{name}", value)]
    command = [sys.executable, "-m", "spacy", "project", "run", "all", folder, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    exec(CODE, {})
    return folder, done.stdout


def test_prints_settings_score_example_and_how_to_load(finished):
    folder, output = finished
    assert "  train           Ada's labels; é.tsv\n" in output
    ending = output[output.index("Cross-validated F1:") :]
    scores = json.loads((folder / "metrics/my-data.json").read_text())
    assert ending.split()[2] == f"{100 * scores['ents_f']:.2f}"
    assert "]PER" in ending and "synthetic" not in ending
    assert 'spacy.load("training/my-data/model-best")' in ending
    assert 'spacy.load("en_hucrf_my_data")' in ending


def test_metrics(finished):
    scores = json.loads((finished[0] / "metrics/my-data.json").read_text())
    assert scores["synthetic"] is False
    assert set(scores["ents_per_type"]) == {"PER", "LOC"}
    # Each fold meets one of the three phrasings for the first time.
    assert all(0.3 < scores[part]["ents_f"] < 1 for part in ("tokenizer", "compact"))
    assert 0.3 < scores["ents_f"] < 1 and scores["dev"]["interval"]["support"] < 80


def test_the_last_step_is_evaluated(finished):
    work = finished[0] / "work/my-data"
    steps = [json.loads(line)["step"] for line in (work / "training.jsonl").open()]
    assert steps == [0, 10, 20, 30]


def test_model_best_is_calibrated_already(finished, hucrf, tmp_path):
    work = finished[0] / "work/my-data"
    best = spacy.load(finished[0] / "training/my-data/model-best").get_pipe("hucrf_tagger")
    assert best.calibrate([]) != 1
    model = shutil.copytree(work / "model-alone", tmp_path / "model")  # which has not seen dev
    output = hucrf("calibrate", model, work / "corpus/dev.spacy")
    saved = spacy.load(work / "model-alone").get_pipe("hucrf_tagger")
    assert f"temperature {saved.calibrate([]):.2f}" in output


def test_the_wheel_tags_alone_and_names_no_work_path(finished, tmp_path):
    with zipfile.ZipFile(finished[0] / "packages/en_hucrf_my_data-0.1.0-py3-none-any.whl") as wheel:
        wheel.extractall(tmp_path)
    config = next(tmp_path.rglob("config.cfg")).read_text()
    assert "work/" not in config and str(finished[0]) not in config
    lines = next(tmp_path.rglob("METADATA")).read_text().splitlines()
    required = [line.replace(" ", "") for line in lines if line.startswith("Requires-Dist")]
    assert required == [f"Requires-Dist:spacy-hucrf@{package.plugin_url()}"]
    script = (
        "import json, spacy; nlp = spacy.load('en_hucrf_my_data');"
        f"print(json.dumps([(e.text, e.label_) for e in nlp({TEXT!r}).ents]))"
    )
    tagged = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert json.loads(tagged.stdout) == ENTS, tagged.stderr


def test_the_wheel_has_the_compact_models_scores_and_a_card(finished):
    packages = finished[0] / "packages"
    with zipfile.ZipFile(packages / "en_hucrf_my_data-0.1.0-py3-none-any.whl") as wheel:
        meta = json.loads(wheel.read("en_hucrf_my_data/meta.json"))
    scores = json.loads((finished[0] / "metrics/my-data.json").read_text())["compact"]
    for label, own in scores["ents_per_type"].items():
        assert meta["performance"]["ents_per_type"][label] == pytest.approx(own)
    card = (packages / "en_hucrf_my_data-0.1.0.md").read_text()
    assert "3-fold cross-validation" in card and "| hucrf_tagger | LOC, PER |" in card


def test_without_a_url_the_wheel_does_not_ask_for_the_plugin(
    finished, hucrf, tmp_path, monkeypatch
):
    monkeypatch.setattr(package, "plugin_url", lambda: None)
    hucrf("package", finished[0] / "training/my-data/model-best", tmp_path, "--version", "2.0")
    with zipfile.ZipFile(tmp_path / "en_hucrf_tagger-2.0-py3-none-any.whl") as wheel:
        assert b"Requires-Dist" not in wheel.read("en_hucrf_tagger-2.0.dist-info/METADATA")


def test_evaluate_and_explain(finished, hucrf, tmp_path):
    model = finished[0] / "training/my-data/model-best"
    data = finished[0] / "work/my-data/corpus/dev.spacy"
    assert "100.00" in hucrf("evaluate", model, data, "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["compact"]["ents_f"] == 1
    lines = hucrf("explain", model, "Ada flew to Oslo", "--top", 2).splitlines()
    verdicts = [line.split(",")[0] for line in lines[::3]]
    assert verdicts == ["Ada: U-PER", "flew: O", "to: O", "Oslo: U-LOC"]
    assert "needs a hucrf_tagger" in hucrf("explain", "blank:en", "Ada", exit_code=1)


def test_the_report_has_every_section(finished):
    page = (finished[0] / "metrics/my-data.html").read_text()
    for section in ("labels", "confusions", "curve", "errors", "clusters", "senses"):
        assert f'<h2 id="{section}">' in page
    assert page.count("<circle") == 8
