"""What `spacy project run` would ignore or alter is read as it was typed, or refused."""

import subprocess
import sys
from pathlib import Path

import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf.workflow.settings import Settings
from spacy_hucrf.workflow.typed import parse

MINE = ["--vars.corpus", "mine", "--vars.lang", "xx", "--vars.pretrain", "none"]


def project_run(*arguments):
    command = [sys.executable, "-m", "spacy", "project", "run", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_values_arrive_as_typed_in_every_step(project):
    text = (
        Path("project.yml").read_text().replace("    - steps\n", "    - corpus\n    - clusters\n")
    )
    Path("project.yml").write_text(text.replace('version: "0.1.0"', "version: 1.10"))
    Path("train.tsv").rename("a--b.tsv")
    typed = ["--vars.name", "007", "--vars.train=a--b.tsv", "--vars.raw-encoding", "cp1252"]
    done = project_run("all", ".", *MINE, *typed, "--force")
    assert done.returncode == 0, done.stderr
    s = Settings.load("007")
    assert (s.version, s.train, s.raw_encoding, s.force) == ("1.10", "a--b.tsv", "cp1252", True)


def test_a_misspelt_variable_is_refused(project):
    done = project_run("all", ".", "--vars.corpsu", "mine")
    assert done.returncode and "Did you mean --vars.corpus?" in done.stderr
    assert not Path("work").exists()


def test_a_later_step_refuses_a_variable_that_it_would_ignore(run):
    run("corpus", pretrain="none")
    done = project_run("clusters", ".", *MINE, "--vars.version", "2.10")
    assert done.returncode and "--vars.version is '2.10'" in done.stderr
    recorded = Settings.load("mine")
    assert recorded.for_step({"bundle": "FALSE", "seed": "00", "teacher": "auto"}) == recorded
    assert recorded.for_step({"force": "true"}).force


def test_a_second_path_does_not_silently_replace_the_first():
    with pytest.raises(HucrfError, match="given twice"):
        parse(["--vars.raw", "a", "--vars.raw=b"], ["raw"])
