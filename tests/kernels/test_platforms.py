"""What differs between systems. `.ci/platforms` runs this file under Wine too."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy

import spacy_hucrf
from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.workflow.project import init_project, project_yml
from spacy_hucrf.workflow.settings import Settings

HEADERS = Path(spacy_hucrf.__file__).parent / "kernels" / "vector"


def run(*arguments, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which("gcc"), reason="it needs GCC, and a checkout")
@pytest.mark.parametrize("flags", [["-DHUCRF_PORTABLE_ONLY"], []])
def test_the_primitives_are_standard_c(tmp_path, flags):
    """Without the macro, the headers cannot fall back on an extension of GCC's."""
    source = tmp_path / "all.c"
    hidden = "#include <stdint.h>\n#include <string.h>\n#undef __GNUC__\n" if flags else ""
    source.write_text(
        f'{hidden}#include "sets.h"\nint main(void) {{ return !hucrf_supported(0); }}\n'
    )
    strict = ["-std=c99", "-pedantic-errors", "-Werror=vla", "-Wall", "-Werror"]
    subprocess.run(
        ["gcc", *strict, *flags, "-I", HEADERS, source, "-o", tmp_path / "a"], check=True
    )
    subprocess.run([tmp_path / "a"], check=True)


@pytest.mark.parametrize("arguments", [["pretrain", "--help"], ["--help"]])
def test_help_prints_in_any_encoding(arguments):
    assert b"Usage" in run("spacy", "hucrf", *arguments, PYTHONIOENCODING="cp1252")


def test_text_prints_in_any_encoding(model):
    output = run("spacy", "hucrf", "explain", model, "we met Łukasz", PYTHONIOENCODING="cp1252")
    assert rb"\u0141ukasz" in output


def test_tagging_to_a_pipe_gives_utf8_with_plain_line_ends(model):
    Path("in.txt").write_bytes(f"{toy.TEXT} Ł\r\n".encode() * 3)
    output = run("spacy", "hucrf", "tag", model, "in.txt", "-", PYTHONIOENCODING="cp1252")
    assert b"\r" not in output and json.loads(output.split(b"\n")[2])["text"].endswith("Ł")


def test_a_path_with_this_systems_separator_reaches_the_workflow(scratch):
    init_project(Path())
    steps = ["clusters", "pretrain", "train", "teach", "check", "evaluate", "package", "report"]
    text = project_yml()
    for step in steps:
        text = text.replace(f"    - {step}\n", "")
    Path("project.yml").write_text(text, "utf-8")
    (path := Path("new data", "train é.tsv")).parent.mkdir()
    path.write_text("".join(f"Ann\tB-PER\nleft{i}\tO\n\n" for i in range(30)))
    run("spacy_hucrf.workflow.launch", "--vars.corpus", "mine", "--vars.train", path)
    assert Settings.load("mine").train == str(path)


def test_the_quotes_that_windows_keeps_are_dropped(hucrf, scratch):
    init_project(Path())
    assert "a b does not exist" in hucrf("start", '"corpus=mine"', '"train=a b"', exit_code=1)


def test_a_file_that_was_read_can_be_replaced(tmp_path):
    path = tmp_path / "folder" / "file"
    storage.write(path, "shard", {}, {"ids": toy.np.arange(3)})
    held = storage.read(path, "shard", mmap=True)[1]["ids"]
    with atomic(path.parent) as draft:
        storage.write(draft / "file", "shard", {}, {"ids": held + 1})
    assert storage.read(path, "shard")[1]["ids"].tolist() == [1, 2, 3] and held[0] == 0


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_locked_output_is_waited_for_and_never_lost(tmp_path, monkeypatch, refusals):
    def replace(source, target):
        if source.suffix == ".partial" and next(left, 0):
            raise PermissionError
        return os.replace(source, target)  # noqa: PTH105

    left, out = iter(range(1, refusals + 1)), tmp_path / "out"
    (out / "old").mkdir(parents=True)
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("spacy_hucrf.base.outputs._PAUSES", [0] * 5)
    try:
        with atomic(out) as draft:
            (draft / "new").mkdir(parents=True)
    except HucrfError as error:
        assert "Close any program" in str(error)
    assert [path.name for path in tmp_path.glob("*/*")] == ["new" if refusals == 2 else "old"]


def test_a_variable_chooses_the_instructions():
    def importing(name):
        command = [sys.executable, "-c", "import spacy_hucrf.kernels._vector"]
        given = os.environ | {"HUCRF_INSTRUCTIONS": name}
        return subprocess.run(command, capture_output=True, text=True, env=given).stderr

    assert importing("portable") == ""
    assert "HUCRF_INSTRUCTIONS is ignored: 'mmx' is not one of portable" in importing("mmx")
