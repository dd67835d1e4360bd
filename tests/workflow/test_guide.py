import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_guides_commands(tmp_path):
    """The starter corpus takes the place of the download."""
    script = "".join(
        code if kind == "sh" else f"python - <<'END'\n{code}END\n"
        for kind, code in blocks("guide.md")
    )
    script = script.replace("--vars.corpus snips", "--vars.corpus starter --vars.name snips")
    script = script.replace("--vars.teacher none", "--vars.teacher none --vars.folds 2")
    script = script.replace("suspects.jsonl", "suspects.jsonl --repeats 1")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
    )
    output = done.stdout.decode()
    assert done.returncode == 0, output + done.stderr.decode()
    assert output.count("Cross-validated F1:") == 2 and "Skipping 'pretrain'" in output
    assert "B less A" in output
    folder = tmp_path / "requests"
    sizes = [len((folder / x).read_bytes().splitlines()) for x in ("labels.jsonl", "entities.csv")]
    assert 290 <= sizes[0] <= 300 and sizes[1] > 500


def test_the_estimators_example(scratch, capsys):
    exec(blocks("estimator.md")[0][1], {})
    assert capsys.readouterr().out == "[['O', 'O', 'B-PER']]\n"
    assert Path("tagger/config.cfg").is_file()
