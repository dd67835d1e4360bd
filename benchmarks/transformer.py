"""The transformer peer: the workflow's teacher, scored on its own."""

from collections.abc import Callable

import runs
import torch
from bench import Bench

from spacy_hucrf.learning.teach.labels import LabelMap
from spacy_hucrf.learning.teach.memory import Memory
from spacy_hucrf.learning.teach.run import score_tags
from spacy_hucrf.learning.teach.settings import TeachSettings
from spacy_hucrf.learning.teach.teachers import open_teacher
from spacy_hucrf.model.targets import ENTS


def _open(bench: Bench, corpus: str, model: str) -> tuple:
    """It shares the workflow's memory, so one fine-tuning serves as teacher and as peer."""
    teacher = open_teacher(TeachSettings(model), bench.docs(corpus, "train"), None)
    work = runs.project(bench) / "work" / runs.run_name(corpus)
    return teacher, Memory(work / "taught", teacher)


def scores(bench: Bench, corpus: str, model: str) -> dict[str, float]:
    teacher, memory = _open(bench, corpus, model)
    names = LabelMap(model, teacher.labels, teacher.labels, "", ENTS, teacher.classes)
    parts = {part: bench.docs(corpus, part) for part in ("dev", "test")}
    return {
        part: 100 * score_tags(docs, memory.label(docs, f"Tagging {part}"), names).value
        for part, docs in parts.items()
    }


def tagger(bench: Bench, corpus: str, model: str) -> Callable[[list], list]:
    """Labels Docs on one thread, and gives them back."""
    teacher, memory = _open(bench, corpus, model)
    teacher.prepare(memory.folder)
    torch.set_num_threads(1)
    return lambda docs: (teacher.label(docs), docs)[1]
