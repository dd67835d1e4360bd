import os
from pathlib import Path

import pytest


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_private_project_stays_private_when_every_step_runs_again(run):
    run("report", raw="raw.txt")
    made = [path for path in Path().rglob("*") if not path.name.startswith(".")]
    for path in made:
        path.chmod(0o700 if path.is_dir() else 0o600)
    run("report", raw="raw.txt", seed=1, force="true")
    assert [path for path in made if path.stat().st_mode & 0o077] == []
