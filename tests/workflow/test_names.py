"""Two runs never share a name, or a wheel."""

import subprocess
import sys
from pathlib import Path

from spacy_hucrf.workflow.lock import holding

MINE = ["corpus=mine", "lang=xx", "train=train.tsv"]


def test_a_second_run_is_refused_until_the_first_ends_however_it_does(project, hucrf):
    program = (
        "import pathlib, sys; from spacy_hucrf.workflow.lock import holding\n"
        "with holding(pathlib.Path('work/mine')): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as first:
        first.stdout.readline()
        for arguments in (["start", *MINE], ["step", "train", "--name=mine"]):
            assert f"name 'mine' (process {first.pid})" in hucrf(*arguments, exit_code=1)
        assert not Path("work/mine/corpus").exists()
        with holding(Path("work/other")):
            first.kill()
    hucrf("start", *MINE)


def test_names_that_would_share_a_wheel_are_refused(project, hucrf):
    hucrf("start", *MINE, "name=a-b")
    for twin in ("a_b", "A.b"):
        assert "give the same package" in hucrf("start", *MINE, f"name={twin}", exit_code=1)
    hucrf("start", *MINE, "name=a_b", "version=0.2.0")
