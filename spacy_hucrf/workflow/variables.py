"""The workflow's variables. project.yml is written from this one declaration."""

from dataclasses import dataclass, field
from typing import Any

from ..corpus.named import CORPORA

MINE, STARTER = "mine", "starter"
AUTO, NO_TEACHER = "auto", "none"


def _variable(default: Any, comment: str = "") -> Any:
    return field(default=default, metadata={"comment": comment})


def corpus_for(corpus: str, rules: str) -> str:
    """Rules are for the user's own text, unless a real corpus is named."""
    return MINE if rules and corpus == STARTER else corpus


@dataclass(frozen=True)
class Variables:
    corpus: str = _variable(STARTER, f"{', '.join(CORPORA)} or {MINE}. The starter is synthetic.")
    data_dir: str = _variable("", "A folder with your copies of the named corpora.")
    name: str = _variable("", "Names the results. By default, the corpus.")
    version: str = _variable("0.1.0")
    bundle: bool = _variable(
        False, "Put the wheel in a folder with all that it needs, for a machine with no network."
    )
    train: str = _variable(
        "", f'For the corpus "{MINE}". A missing dev or test file is split off the training file.'
    )
    dev: str = _variable("")
    test: str = _variable("")
    target: str = _variable(
        "", "ents, spans, tag, pos or morph. By default ents, or spans if the labels overlap."
    )
    lang: str = _variable("", "A spaCy language code. By default, en.")
    convert: str = _variable(
        "", 'Flags of `hucrf convert`, as in "encoding=cp1252 tag-column=4 features=tag=2".'
    )
    raw: str = _variable(
        "", "A file or folder of unlabeled text, used together with the training text."
    )
    raw_encoding: str = _variable("utf-8")
    rules: str = _variable(
        "",
        "Terms and patterns, with or in place of labels: a table of label and term or regex, a "
        "folder of LABEL.txt lists, or spaCy's ruler patterns.",
    )
    pretrain: str = _variable(
        "cca-multisense",
        "cca, cca-multisense, brown, mssg, np-mssg, vectors, rbm, gaussian or none",
    )
    vectors: str = _variable(
        "cca", "cca, cw, hlbl, none, hf:MODEL for a transformer's subword vectors, or a pipeline"
    )
    teacher: str = _variable(
        AUTO,
        "What labels the raw text for a second model: hf:MODEL, a spaCy pipeline, an annotated "
        "file, self or none. auto is self where there is raw text and few labels. An encoder, "
        "such as hf:FacebookAI/roberta-base, also gives training/NAME/model-teacher.",
    )
    teacher_words: int = _variable(
        0, "The most words that it labels. 0 is the default of `hucrf teach`."
    )
    teacher_labels: str = _variable("", 'Its labels as yours, as in "PERSON=PER,GPE=LOC".')
    folds: int = _variable(
        5,
        "For cross-validation. It finds suspect labels, and gives the score where there are few "
        "labels and no test file. 0 does without.",
    )
    preset: str = _variable(
        "", "A file in configs/, less its suffix. By default, the one that suits the data."
    )
    code: str = _variable("", "A Python file that registers word attributes or extensions.")
    seed: int = _variable(0)
    train_seed: int = _variable(
        0, "Added to the seed for the last training alone, to see how much its scores vary."
    )
    max_rows: int = _variable(0, "The most features that pre-training keeps. 0 is the preset's.")
    workers: int = _variable(
        0, "Worker processes (0: one a core), or the address of a Dask scheduler."
    )
    scheduler: str = _variable("")
    force: bool = _variable(False, "Run every step again, changed or not.")
