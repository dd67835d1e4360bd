"""The folder of wheels that installs with no network."""

import os
import subprocess
import sys
import venv
from pathlib import Path


def test_the_workflows_bundle_installs_with_nothing_else(run, tmp_path):
    """It fetches wheels from the package index."""
    run("report", bundle="true", pretrain="none", folds=0)
    assert "--no-index --find-links" in run.output
    folder = Path("packages/xx_hucrf_mine-bundle").rename(tmp_path / "copied")
    assert {path.suffix for path in folder.iterdir()} == {".whl", ".md"}
    venv.create(elsewhere := tmp_path / "elsewhere")
    python = elsewhere / ("Scripts" if os.name == "nt" else "bin") / "python"
    bare = {key: x for key, x in os.environ.items() if not key.startswith(("PIP_", "PYTHON"))}
    bare |= {"PATH": "", "PIP_CONFIG_FILE": os.devnull}
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile"]
    subprocess.run(
        [*pip, "--no-index", "--find-links", folder, "xx_hucrf_mine"], env=bare, check=True
    )
    script = (
        "import spacy, spacy_hucrf.learning.recipe as own; print(own.preset_file('ner'));"
        "print(spacy.load('xx_hucrf_mine')('Ada flew to Oslo on Monday').ents)"
    )
    done = subprocess.run([python, "-c", script], env=bare, capture_output=True, text=True)
    assert done.stdout.startswith(str(elsewhere)), done.stderr
    assert done.stdout.endswith("(Ada, Oslo)\n")
    package = [python, "-m", "spacy", "hucrf", "step", "package", "--name=mine"]
    run("corpus", pretrain="none", version="2.0")
    done = subprocess.run(package, env=bare, capture_output=True, text=True)
    assert Path("packages/xx_hucrf_mine-2.0-py3-none-any.whl").is_file(), done.stderr
