"""Making a project's files, and launching a run."""

import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from spacy_hucrf.workflow import launch
from spacy_hucrf.workflow.project import project_yml
from spacy_hucrf.workflow.settings import Settings
from spacy_hucrf.workflow.variables import Variables


def test_project_yml_is_written_from_the_variables(project):
    assert (Path(__file__).parents[2] / "project.yml").read_text() == project_yml()
    document = yaml.safe_load(Path("project.yml").read_text())
    assert document["vars"] == asdict(Variables())
    passed = re.findall(r'"(\w+)=\$\{vars\.\1\}"', document["commands"][0]["script"][0])
    assert passed == list(document["vars"])


def test_init_restores_missing_files_and_refuses_changed_ones(project, hucrf):
    Path("configs/pos.cfg").unlink()
    Path("project.yml").write_text("changed")
    assert "would overwrite project.yml" in hucrf("init", ".", exit_code=1)
    assert Path("project.yml").read_text() == "changed" and not Path("configs/pos.cfg").exists()
    Path("project.yml").unlink()
    assert hucrf("init", ".").count("Wrote") == 2


def test_the_launcher_passes_any_text_and_refuses_misspelt_variables(project):
    Path("project.yml").write_text(project_yml().replace("    - steps\n", "    - corpus\n"))
    command = [sys.executable, "-m", "spacy_hucrf.workflow.launch", "--vars.corpus=mine"]
    misspelt = subprocess.run([*command, "--vars.trian", "x"], capture_output=True, text=True)
    assert (misspelt.returncode, "'trian'" in misspelt.stderr) == (2, True)
    name = "--a \"b\" \\n $HOME `c` 'd' é.tsv"
    Path("train.tsv").rename(name)
    subprocess.run([*command, "--vars.train", name, "-F"], check=True, capture_output=True)
    assert (Settings.load("mine").train, Settings.load("mine").force) == (name, True)


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({"teacher": "self", "vectors": "cca"}, set()),
        ({"vectors": "hf:a"}, {"huggingface_hub", "safetensors", "tokenizers"}),
        (
            {"teacher": "hf:a"},
            {"huggingface_hub", "safetensors", "tokenizers", "torch", "transformers"},
        ),
    ],
)
def test_the_launcher_installs_the_extras_that_are_needed_and_absent(
    monkeypatch, variables, wanted
):
    assert not list(launch.lacking(launch.extras_for(variables)))
    monkeypatch.setattr(launch.metadata, "distributions", lambda name: [])
    assert {
        Requirement(line).name for line in launch.lacking(launch.extras_for(variables))
    } == wanted


def test_a_project_of_version_0_1_is_refused(project, hucrf):
    text = Path("project.yml").read_text()
    Path("project.yml").write_text(re.sub(r'"?(teacher\w*|folds)[:=].*?[\s"]\S*\s', "", text))
    assert "hucrf init" in hucrf("start", "corpus=starter", exit_code=1)
