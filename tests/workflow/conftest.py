import random
from pathlib import Path

import pytest

from spacy_hucrf.workflow.project import init_project
from spacy_hucrf.workflow.steps import STEPS

PEOPLE = ["Ada", "Grace Hopper", "Alan", "Edsger", "Barbara Liskov", "Donald", "Tony Hoare"]
CITIES = ["Paris", "New York", "Oslo", "Lima", "Cape Town", "Kyoto", "Quito", "Accra"]
PHRASINGS = ["PER flew to LOC on DAY", "we met PER in LOC last DAY", "LOC welcomed PER this DAY"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def sentences(n, seed):
    rng = random.Random(seed)
    for _ in range(n):
        rows = []
        for word in rng.choice(PHRASINGS).split():
            if values := {"PER": PEOPLE, "LOC": CITIES}.get(word):
                first, *rest = rng.choice(values).split()
                rows += [(first, f"B-{word}"), *((each, f"I-{word}") for each in rest)]
            else:
                rows.append((rng.choice(DAYS) if word == "DAY" else word, "O"))
        yield rows


def write_project(folder):
    init_project(folder)
    for seed, part in enumerate(["train", "dev", "test"]):
        blocks = ("\n".join(map("\t".join, rows)) for rows in sentences(30 if seed else 80, seed))
        (folder / f"{part}.tsv").write_text("\n\n".join(blocks))
    lines = (" ".join(word for word, _ in rows) for rows in sentences(300, 9))
    (folder / "raw.txt").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="session")
def make_project():
    """Fills a folder with a project, three small labelled files and raw text."""
    return write_project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_project(tmp_path))
    return tmp_path


@pytest.fixture
def run(project, hucrf):
    """Runs the steps up to `until` on the project's files, and returns the names of those done.

    What they printed is left in the function's `output`.
    """

    def run_steps(until="evaluate", **variables):
        files = {part: f"{part}.tsv" for part in ("train", "dev", "test")}
        # xx has the tokenizer that loads fastest.
        quick = {
            "lang": "xx",
            "preset": "" if "target" in variables else "ner",
            "workers": 1,
            "teacher": "none",
            "folds": 0,
        }
        variables = {"corpus": "mine", **quick, **files, **variables}
        name = variables.get("name", "mine")
        output = hucrf("start", *(f"{key}={value}" for key, value in variables.items()))
        for step in list(STEPS)[: ["corpus", *STEPS].index(until)]:
            output += hucrf("step", step, "--name", name)
        stamped = {path.stem for path in Path("work", name).glob("*.done")}
        run_steps.output = output
        return {
            step
            for step in stamped - {"publish", "publish-teacher"}
            if f"Skipping '{step}'" not in output
        }

    return run_steps


@pytest.fixture
def own_preset(project):
    """Writes the preset `own`, which is `ner` with each (old, new) text replaced."""

    def write(*changes):
        text = Path("configs/ner.cfg").read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        Path("configs/own.cfg").write_text(text)

    return write


@pytest.fixture
def refusal(project, hucrf):
    """Runs the first step on the project's labels, and returns the error that it ends in."""

    def start(*variables):
        output = hucrf(
            "start", "corpus=mine", "lang=xx", "train=train.tsv", *variables, exit_code=1
        )
        assert not Path("work/mine/settings.json").exists()
        return output.partition("Error")[2]

    return start
