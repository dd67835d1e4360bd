"""Where the files of a run are, from the project's folder."""

from pathlib import Path
from typing import NamedTuple

COMPONENT = "hucrf_tagger"


class Training(NamedTuple):
    config: Path
    log: Path
    model: Path


class Layout:
    name: str

    @property
    def work(self) -> Path:
        return Path("work", self.name)

    def part(self, part: str) -> Path:
        return self.work / "corpus" / f"{part}.spacy"

    @property
    def shards(self) -> Path:
        return self.work / "shards"

    @property
    def clusters(self) -> Path:
        return self.work / "clusters"

    @property
    def embedding(self) -> Path:
        return self.work / "vectors"

    @property
    def theta(self) -> Path:
        return self.work / "theta.hucrf"

    @property
    def config(self) -> Path:
        return self.work / "config.cfg"

    @property
    def alone(self) -> Training:
        """On the user's labels alone."""
        return Training(self.config, self.work / "training.jsonl", self.work / "model-alone")

    @property
    def taught(self) -> Path:
        return self.work / "taught"

    @property
    def student(self) -> Training:
        names = "student.cfg", "student.jsonl", "model-student"
        return Training(*(self.work / name for name in names))

    @property
    def checks(self) -> Path:
        return self.work / "checks.json"

    @property
    def held_out(self) -> Path:
        return self.work / "held-out.spacy"

    @property
    def refitted(self) -> Path:
        return self.work / "model-all"

    @property
    def suspects(self) -> Path:
        return Path("metrics", f"{self.name}.suspects.jsonl")

    @property
    def model(self) -> Path:
        return Path("training", self.name, "model-best")

    @property
    def metrics(self) -> Path:
        return Path("metrics", f"{self.name}.json")

    @property
    def report(self) -> Path:
        return Path("metrics", f"{self.name}.html")
