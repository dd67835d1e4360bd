"""A command that is told to stop leaves no process and no draft."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")

# A verb whose tasks never end. Matching the pattern holds the GIL.
VERB = """
import os, re, signal, sys, time
from pathlib import Path
from spacy_hucrf import executor
from spacy_hucrf.base import stopping, storage
from spacy_hucrf.base.outputs import atomic

def task(item):
    Path(f"started-{item}").touch()
    while not Path("started-1").exists():
        time.sleep(0.01)
    os.write(1, b"busy\\n")
    re.match("(a*)*b", "a" * 99) if "regex" in how else time.sleep(9999)

how = sys.argv[1]
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_IGN if "nohup" in how else signal.SIG_DFL)
stopping._WATCHDOG = stopping._WATCHDOG if "regex" in how else "import os; os.read(0, 1)"
with stopping.on_signals(), executor.open_executor(2) as pool:
    with atomic(Path("out")) as draft:
        draft.write_text("new")
        list((pool.in_threads() if "threads" in how else pool).map(task, range(9)))
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def stop(scratch):
    """Starts a program, signals it once it has printed, and waits for all that it started."""
    family = []

    def start_and_stop(command, *signals, group=False):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, *command], start_new_session=True, **pipes)
        family.append(parent := psutil.Process(process.pid))
        assert b"busy\n" in process.stdout, process.stderr.read()
        family.extend(parent.children(recursive=True))
        for number in signals:
            (os.killpg if group else os.kill)(process.pid, number)
        errors = process.communicate(timeout=60)[1]
        for _ in range(600):
            if not any(map(is_alive, family)):
                return process.returncode, errors.decode()
            time.sleep(0.1)
        pytest.fail("A process was left running")

    yield start_and_stop
    for process in filter(is_alive, family):
        process.kill()


@pytest.mark.parametrize("how", ["processes", "threads"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_busy_workers_and_keeps_the_old_output(stop, how, name):
    Path("out").write_text("old")
    number = signal.Signals[name]
    assert stop(["-c", VERB, how], number, group=name != "SIGTERM") == (128 + number, "")
    assert Path("out").read_text() == "old" and not list(Path().glob(".*"))


def test_nohup_is_heeded(stop):
    assert stop(["-c", VERB, "nohup"], signal.SIGHUP, signal.SIGTERM)[0] == 128 + signal.SIGTERM


def test_workers_end_with_a_killed_parent(stop):
    assert stop(["-c", VERB, "processes"], signal.SIGKILL)[0] == -signal.SIGKILL


def test_a_thread_that_holds_the_gil_cannot_keep_a_command_alive(stop):
    assert stop(["-c", VERB, "regex in threads"], signal.SIGINT)[0] in (130, -signal.SIGKILL)


def test_a_verb_tidies_up_on_sigterm(stop, model):
    Path("in.txt").write_text("a")
    Path("code.py").write_text("import time; print('busy', flush=True); time.sleep(9999)")
    command = ["-m", "spacy", "hucrf", "tag", model, "in.txt", "out.jsonl", "--code=code.py"]
    assert stop(command, signal.SIGTERM) == (143, "")
    assert not list(Path().glob("*out*"))


def test_a_run_keeps_its_name_between_steps_and_takes_its_step_with_it(stop):
    Path("step.py").write_text("""
import pathlib, sys, time
from spacy_hucrf.workflow.lock import holding
with holding(pathlib.Path("work")):
    if sys.argv[1:] == ["long"]:
        print("busy", flush=True)
        time.sleep(9999)
""")
    Path("project.py").write_text("""
import subprocess, sys
step = [sys.executable, "step.py"]
subprocess.run(step, check=True)
if "other" not in sys.argv:
    other = subprocess.run([sys.executable, "project.py", "run", "other"], stderr=subprocess.PIPE)
    assert b"Another run is using the name" in other.stderr
    subprocess.run([*step, "long"])
""")
    stop(["project.py", "run"], signal.SIGTERM)
    subprocess.run([sys.executable, "step.py"], check=True)
