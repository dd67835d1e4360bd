"""Runs the workflow on the answers and the texts, in a project beside the file of answers."""

import json
import os
import re
import shutil
import subprocess
import threading
from collections import deque
from pathlib import Path
from typing import Any

from ..base.console import harmless
from ..base.errors import HucrfError
from ..base.outputs import atomic, make_folder_for
from ..tools.live.desk import Desk
from ..tools.live.worker import Worker
from ..workflow.launch import workflow_command
from ..workflow.project import init_project
from ..workflow.settings import Settings
from ..workflow.steps import STEPS
from ..workflow.typed import PROJECT
from ..workflow.variables import MINE

_STEPS = ["corpus", *STEPS]
_HEADING = re.compile(r"=+ (\w+) =+")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SHOWN = 300  # lines of its output


class Build:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._worker = desk, Worker(self._run)
        self.folder = desk.store.path.absolute().with_name(f"{desk.store.path.stem}-project")
        self._process: subprocess.Popen[str] | None = None
        self._lock, self._is_wanted = threading.Lock(), False
        self._step, self._log, self._made = "", deque[str](maxlen=_SHOWN), dict[str, str]()

    def start(self) -> None:
        if not self._desk.store.saved.has_marks:
            raise HucrfError("There is nothing to learn from yet. Mark some words first.")
        if not self._worker.is_busy:
            self._step, self._made, self._worker.fault, self._is_wanted = "", {}, "", True
            self._log.clear()
            self._worker.wake()

    def close(self) -> None:
        """Stop it, if it runs. Its step notices, and ends too."""
        with self._lock:
            self._is_wanted = False
            if self._process:
                self._process.terminate()

    def state(self) -> dict[str, Any]:
        return {
            "running": self._worker.is_busy,
            "steps": _STEPS,
            "step": self._step,
            "log": "\n".join(self._log.copy()),
            "fault": self._worker.fault,
            "folder": str(self.folder),
            "made": self._made,
        }

    def _variables(self) -> dict[str, str]:
        """Its inputs are copies, so that labelling can go on, and any input will do as raw text."""
        desk, learner, given = self._desk, self._desk.learner, self.folder / "from-the-page"
        if not self.folder.exists():
            make_folder_for(desk.store.path, self.folder)
        if not (self.folder / PROJECT).exists():
            init_project(self.folder)
        rules = [rule.as_record() for rule in learner.named_rules(desk.store.saved.labels)]
        files = {"raw": ({"text": x.text} for x in desk.texts.records()), "rules": rules}
        with atomic(given) as draft:
            draft.mkdir()
            shutil.copy(desk.store.path, draft / "train.jsonl")
            for name, records in files.items():
                with (draft / f"{name}.jsonl").open("w") as file:
                    file.writelines(f"{json.dumps(record)}\n" for record in records)
        variables = {
            x: f"{given.name}/{x}.jsonl" for x in ("train", "raw", *["rules"] * bool(rules))
        }
        variables |= {"teacher": learner.teacher} if learner.teacher else {}
        return variables | {"corpus": MINE, "lang": learner.lang, "target": str(learner.target)}

    def _run(self) -> None:
        variables = self._variables()
        with self._lock:
            if not self._is_wanted:
                return
            self._process = process = subprocess.Popen(
                workflow_command(variables),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
                encoding="utf-8",
                errors="replace",
            )
        with process:
            for line in process.stdout or ():
                self._read(harmless(_COLOUR.sub("", line).rstrip()))
        if not self._is_wanted:
            raise HucrfError("It was stopped. The steps that are done will not be run again.")
        if process.returncode:
            errors = [line for line in self._log if line.startswith("Error: ")]
            raise HucrfError(f"The workflow failed. {errors[-1] if errors else 'See its output.'}")
        s = Settings(corpus=MINE, name=MINE, lang=variables["lang"])
        made: dict[str, Path] = {"Model": s.model, "Wheel": s.wheel, "Report": s.report}
        made |= {"Teacher": s.teacher_model} if "teacher" in variables else {}
        self._made = {name: str(self.folder / path) for name, path in made.items()}

    def _read(self, line: str) -> None:
        if (heading := _HEADING.fullmatch(line)) and heading[1] in _STEPS:
            self._step = heading[1]
        if line and not line.startswith("Running command:"):
            self._log.append(line)
