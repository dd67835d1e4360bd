import json
import os
from pathlib import Path

import distributed
import spacy
import toy

from spacy_hucrf.tools.bulk import tagging

# An attribute that ends the process of the first worker to meet the word "fatal".
CODE = """
import os, pathlib, spacy

@spacy.registry.misc("mortal")
def mortal(word):
    mark = pathlib.Path(__file__).with_name("died")
    if word == "fatal" and os.getpid() != {pid} and not mark.exists():
        mark.touch()
        os._exit(1)
"""


def write_texts(path, middle=""):
    texts = (f"{toy.TEXT} w{i} {middle * (i == 2500)}" for i in range(5000))
    Path(path).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def test_the_output_is_the_same_when_a_worker_dies(hucrf, scratch, monkeypatch):
    Path("mortal.py").write_text(CODE.format(pid=os.getpid()))
    spacy.util.import_file("mortal", "mortal.py")
    toy.train(toy.blank(templates=["base.v1", "custom:mortal[0]"])).to_disk("model")
    write_texts("in.jsonl", "fatal")
    monkeypatch.setattr(tagging, "_BATCH_RECORDS", 300)
    command = ["tag", "model", "in.jsonl", "--code", "mortal.py", "--confidence"]
    hucrf(*command, "here.jsonl")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    folder = Path.cwd()
    monkeypatch.chdir(folder.parent)  # the workers are somewhere else
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        monkeypatch.chdir(folder)
        hucrf(*command, "there.jsonl", "--scheduler", cluster.scheduler_address)
    assert Path("died").exists()
    assert Path("there.jsonl").read_bytes() == Path("here.jsonl").read_bytes()
