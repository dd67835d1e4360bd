"""Where the files of a run are, from the project's folder."""

from pathlib import Path
from typing import Any, NamedTuple


class Training(NamedTuple):
    config: Path
    log: Path
    model: Path


def _at(pattern: str) -> Any:
    """A path in which {} stands for the run's name."""
    return property(lambda run: Path(pattern.format(run.name)))


class Layout:
    name: str

    work: Path = _at("work/{}")
    saved: Path = _at("work/{}/settings.json")
    parts: Path = _at("work/{}/corpus")
    fitted: Path = _at("work/{}/fitted.json")  # the preset and tokenizer that suit the data
    config: Path = _at("work/{}/config.cfg")
    shards: Path = _at("work/{}/shards")
    clusters: Path = _at("work/{}/clusters")
    embedding: Path = _at("work/{}/vectors")
    theta: Path = _at("work/{}/theta.hucrf")
    rule_list: Path = _at("work/{}/rules.jsonl")  # each with the case that suits the text
    surveyed: Path = _at("work/{}/survey.json")
    rule_text: Path = _at("work/{}/rule-text.spacy")
    ruled: Path = _at("work/{}/ruled.spacy")  # that text, labelled
    coverage: Path = _at("work/{}/coverage.json")
    mixed: Path = _at("work/{}/mixed")  # and with the user's labels
    commonest_terms: Path = _at("work/{}/terms.json")
    taught: Path = _at("work/{}/taught")
    checks: Path = _at("work/{}/checks.json")
    held_out: Path = _at("work/{}/held-out.spacy")
    refitted: Path = _at("work/{}/model-all")
    refitted_teacher: Path = _at("work/{}/model-teacher-all")
    layers = Path("work/.layers")  # what transformers have computed, for every run
    model: Path = _at("training/{}/model-best")
    teacher_model: Path = _at("training/{}/model-teacher")
    metrics: Path = _at("metrics/{}.json")
    suspects: Path = _at("metrics/{}.suspects.jsonl")
    rule_counts: Path = _at("metrics/{}.rules.csv")
    new_terms: Path = _at("metrics/{}.terms.csv")
    report: Path = _at("metrics/{}.html")
    edited: Path = _at("edited/{}")  # copies of the outputs that the user had changed

    def part(self, part: str) -> Path:
        return self.parts / f"{part}.spacy"

    @property
    def alone(self) -> Training:
        """On the user's labels alone."""
        return Training(self.config, self.work / "training.jsonl", self.work / "model-alone")

    @property
    def over_layers(self) -> Training:
        """The teacher, where it is a tagger over an encoder's frozen layers."""
        return self._training("teacher")

    @property
    def student(self) -> Training:
        return self._training("student")

    def _training(self, role: str) -> Training:
        names = f"{role}.cfg", f"{role}.jsonl", f"model-{role}"
        return Training(*(self.work / name for name in names))
