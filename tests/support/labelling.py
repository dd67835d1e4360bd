"""Raw text in the toy language, a server for it, and a user who knows the answers."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import spacy
import toy

LABELS = list(toy.VALUES)


def write_texts(path="texts.txt", n=120):
    lines = dict.fromkeys(doc.text for doc in toy.references(spacy.blank("xx").vocab, n))
    openings = "", "yesterday ", "they say that "
    Path(path).write_text("\n".join(a + line.strip() for a in openings for line in lines))


def right_marks(text, values=toy.VALUES):
    found = ((x, label) for label, own in values.items() for x in re.finditer("|".join(own), text))
    return sorted((*match.span(), label) for match, label in found)


def until(condition, seconds=90):
    """Returns what it gives, once that is something."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.02)
    return found


class Server:
    def __init__(self, process):
        self.process, self.printed = process, ""
        while not (found := re.search(r"http://\S+", self.printed)):
            assert (line := process.stdout.readline()), self.printed
            self.printed += line
        self.address = found[0]
        self.client = httpx.Client(base_url=self.address, timeout=60, trust_env=False)

    def ask(self, method, path, **body):
        return self.client.request(method, f"api/{path}", json=body).raise_for_status().json()

    def next(self):
        return until(lambda: self.ask("POST", "next")["passage"])

    def answer(self, n, values=toy.VALUES):
        for _ in range(n):
            marks = right_marks((passage := self.next())["text"], values)
            self.ask("PUT", f"answers/{passage['key']}", marks=marks, labels=list(values))


@contextmanager
def served(*arguments, **options):
    command = [sys.executable, "-m", "spacy_hucrf", "label", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
