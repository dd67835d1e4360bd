"""Users' text never drives the terminal."""

import io
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_hucrf import HucrfError, HucrfWarning
from spacy_hucrf.base import console, errors, progress
from spacy_hucrf.cli import app

CODES = "\x1b]0;title\x07\x1b[2J\x9b2J\r\x08\u202e"
SPELT = r"\x1b]0;title\x07\x1b[2J\x9b2J\r\x08\u202e"


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True

    def shown(self):
        self.flush()
        return self.buffer.getvalue().decode()


def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, Terminal(io.BytesIO(), "utf-8"))
    return sys.stdout, sys.stderr


def test_text_in_any_script_is_left_as_it_is():
    text = "a\tb\r\nمی\u200cخواهم\u00a0👩\u200d💻\n"
    assert console.harmless(text) == text


def test_errors_and_warnings_are_harmless_outside_our_commands():
    assert str(HucrfError(CODES)) == SPELT
    with pytest.warns(HucrfWarning) as caught:
        errors.warn(CODES)
    assert str(caught[0].message) == SPELT


def test_all_that_is_printed_is_filtered_and_bars_are_still_drawn(monkeypatch):
    out, err = terminal(monkeypatch)
    with console.filtered(), progress.shown():
        for items in (progress.track([1], "Bar"), progress.count([1], "Count", abs, "words")):
            for _ in items:
                print(f"a{CODES}")
        sys.stdout.buffer.writelines([CODES.encode()])
        sys.stderr.write(warnings.formatwarning(CODES, UserWarning, "file", 1))
    assert (out.shown().count(SPELT), err.shown().count(SPELT)) == (3, 1)
    assert "\x1b[?25l" in out.shown() and "Bar" in out.shown()


def test_a_files_header_and_labels_are_spelt_out(hucrf, model):
    Path("in.csv").write_text("id,\x1b]0;title\x07\n1,a\n")
    assert "\x1b" not in hucrf("tag", model, "in.csv", "out.jsonl", exit_code=1)
    record = {"text": "Ada left", "spans": [[0, 3, "\x1b]0;X\x07"]]}
    Path("in.jsonl").write_text(json.dumps(record))
    assert r"\x1b]0;X\x07" in hucrf("convert", "in.jsonl", "out.spacy")


def test_results_reach_a_pipe_unchanged(model):
    Path("in.txt").write_text("a \x07")
    done = CliRunner().invoke(app, ["tag", str(model), "in.txt", "-", "--format=conll"])
    assert b"\x07" in done.stdout_bytes


def test_a_traceback_is_harmless_too(model):
    Path("code.py").write_text(f"raise RuntimeError({CODES!a})")
    command = [sys.executable, "-m", "spacy", "hucrf", "explain", model, "a", "--code=code.py"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONUTF8": "1"})
    assert done.returncode == 1 and f"RuntimeError: {SPELT}" in done.stderr.decode()
