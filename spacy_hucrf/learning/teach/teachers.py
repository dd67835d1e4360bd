"""The kinds of teacher: what each knows, and how it labels."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import numpy as np
from spacy import util
from spacy.language import Language
from spacy.tokens import Doc

from ...base import folders, progress
from ...base.errors import HucrfError, advising
from ...base.extras import require
from ...corpus.labelled import read_labelled
from ...corpus.labelled.options import CONVERT_FIRST
from ...corpus.labelled.report import label_counts
from ...model.credits import pipeline_credit
from ...model.hub.model import PREFIX
from ...model.intents import intent_counts
from ...model.targets import POS, TAG, UPOS, Target
from ...pipeline.confidence import key_of
from ...pipeline.tagger import HucrfTagger
from .said import Said
from .settings import SELF, TeachSettings
from .teacher import Teacher, annotated, run_pipeline

_PROBES = 20  # training Docs that show which labels a pipeline gives
SURE = 0.8  # the confidence under which our own model's label is left unknown


def open_teacher(
    settings: TeachSettings, train: list[Doc], first_model: Path | None, trained: Path | None = None
) -> Teacher:
    """Check what `settings.teacher` names. Nothing long happens until it is asked to label.

    trained: for an encoder, a tagger over its layers
    """
    name = settings.teacher
    if name.startswith(PREFIX):
        require("teacher", name)
        from .transformer import ClassifierTeacher, LayersTeacher, checked_model

        if (model := checked_model(name)).is_classifier:
            return ClassifierTeacher(model, settings.target)
        return LayersTeacher(model, train, settings, trained)
    if name == SELF:
        return OwnTeacher(first_model, train, settings.target)
    folder = pipeline_folder(name)
    if (folder / "meta.json").is_file():
        return PipelineTeacher(name, folder, train, settings)
    if folder.exists():
        return FileTeacher(folder, settings)
    raise HucrfError(
        f"There is no teacher {name!r}. Give {SELF}, {PREFIX}MODEL for a Hugging Face model, an "
        "installed spaCy pipeline or its folder, or a file of annotated text. A relative path "
        f"starts at {Path.cwd()}."
    )


def pipeline_folder(name: str) -> Path:
    """That of an installed pipeline, or else `name` as a path. No package is imported to see."""
    spec = importlib.util.find_spec(name) if name.isidentifier() and util.is_package(name) else None
    folder = Path(spec.origin).parent if spec and spec.origin else None
    return folder if folder and (folder / "meta.json").is_file() else Path(name)


class PipelineTeacher(Teacher):
    def __init__(self, name: str, folder: Path, train: list[Doc], settings: TeachSettings) -> None:
        try:
            self._nlp = nlp = util.load_model(name)
        except (OSError, ValueError) as error:
            raise HucrfError(
                f"Cannot load the pipeline {name} as a teacher. Install what it needs. {error}"
            ) from None
        if len({nlp.lang, settings.lang} - {"xx", "mul"}) > 1:
            raise HucrfError(
                f"The teacher {name} is for the language {nlp.lang}, and the data is in "
                f"{settings.lang}. Choose another teacher, or check --lang."
            )
        self.name, self.target, self.credit = name, settings.target, pipeline_credit(nlp.meta)
        self.fingerprint = folders.digest_of([folders.digest(folder), self.target])
        # Rules may give labels that no component lists, as `attribute_ruler` does POS.
        probes = self.label(train[:_PROBES] if self.target.spans else train[: 10 * _PROBES])
        self.labels = self.target.labels_in(tag for said in probes for tag in said.tags)
        self.intents = {name for doc in annotated(nlp, train[:1]) for name in doc.cats}
        assigned = {*self.target.assigns()} - {"token.ent_type", "token.ent_iob"}
        for component, pipe in nlp.pipeline:
            if isinstance(pipe, HucrfTagger):
                gives = not assigned.isdisjoint(pipe.target.assigns())
            else:  # a morphologizer's labels are bundles of features with the POS
                assigns = nlp.get_pipe_meta(component).assigns
                gives = (self.target.spans or self.target == TAG) and bool(assigned & {*assigns})
            self.labels |= set(getattr(pipe, "labels", ())) if gives else set()

    def label(self, docs: list[Doc]) -> list[Said]:
        return run_pipeline(self._nlp, docs, self.target)


class OwnTeacher(Teacher):
    """The first model, which need not exist until it is asked to label."""

    name, is_ours = SELF, True
    learns_from_doubt = False  # where it is unsure, so are its labels

    def __init__(self, model: Path | None, train: list[Doc], target: Target) -> None:
        if model is None:
            raise HucrfError(f"The teacher {SELF} is your first model. Name it with --model.")
        self._model, self.target = model, target
        self.labels, self.intents = set(label_counts(train, target)), intent_counts(train)
        self.fingerprint = folders.digest_of([model.exists() and folders.digest(model), target])

    def prepare(self, folder: Path) -> None:
        self._nlp, self._key = _load_with_confidence(self._model, self.target)

    def label(self, docs: list[Doc]) -> list[Said]:
        """Only what it is sure of: a student would learn its guesses as facts."""
        results = []
        for doc in annotated(self._nlp, docs):
            found = doc.user_data[self._key]
            sure = np.full(len(doc), np.inf)
            for start, end, whole in zip(*map(found.get, ("starts", "ends", "spans")), strict=True):
                sure[start:end] = np.minimum(sure[start:end], whole)
            kept = np.where(sure == np.inf, found["tokens"], sure) >= SURE
            said = Said.of(self.target.forget(doc, ~kept), self.target)
            is_sure = doc.cats.get(said.intent or "", 0) >= SURE
            results.append(said if is_sure else said._replace(intent=None))
        return results

    def on_dev(self, dev: list[Doc], label: Callable[[list[Doc]], list[Said]]) -> list[Said]:
        return run_pipeline(util.load_model(self._model), dev, self.target)


class FileTeacher(Teacher):
    """Text that something else has annotated already."""

    def __init__(self, path: Path, settings: TeachSettings) -> None:
        # Tags that are to be mapped to Universal POS are none themselves.
        mapped = {pair.partition("=")[0].strip() for pair in settings.labels.split(",")} - {""}
        self._read_as = TAG if settings.target == POS and mapped - UPOS else settings.target
        with advising(CONVERT_FIRST):
            labelled = read_labelled(path, self._read_as, settings.lang)
        progress.say(str(labelled.report))
        self.name, self.target, self.docs = str(path), settings.target, labelled.docs
        self.labels, self.intents = set(labelled.report.labels), labelled.report.intents
        self.credit = {"name": path.name, "license": "unknown"}
        self.fingerprint = folders.digest_of(
            [[doc.text for doc in self.docs], self.label(self.docs)]
        )

    def label(self, docs: list[Doc]) -> list[Said]:
        return [Said.of(doc, self._read_as) for doc in docs]

    def on_dev(self, dev: list[Doc], label: Callable[[list[Doc]], list[Said]]) -> list[Said] | None:
        """It can be scored only if it holds all of the dev text, in the same tokens."""
        ours = {tuple(token.text for token in doc): doc for doc in self.docs or ()}
        twins = [ours.get(tuple(token.text for token in doc)) for doc in dev]
        found = [twin for twin in twins if twin is not None]
        return self.label(found) if len(found) == len(dev) else None


def _load_with_confidence(model: Path, target: Target) -> tuple[Language, str]:
    """A trained pipeline, and the key of its confidences in a Doc's user data."""
    nlp = util.load_model(model)
    ours = (pipe for _, pipe in nlp.pipeline if isinstance(pipe, HucrfTagger))
    tagger = next((pipe for pipe in ours if pipe.target == target), None)
    if tagger is None or tagger.spans_key != target.key:
        raise HucrfError(
            f'{model} has no hucrf_tagger with target = "{target}" and no spans_key. Check --model.'
        )
    tagger.confidence = True
    for name in nlp.pipe_names[nlp.pipe_names.index(tagger.name) + 1 :]:
        nlp.disable_pipe(name)  # it might change the tokens, or the labels that are doubted
    return nlp, key_of(tagger.name)


def doubt_of(model: Path, target: Target) -> Callable[[list[Doc]], np.ndarray]:
    """For Docs, the share of their tokens that a trained pipeline expects to get wrong."""
    nlp, key = _load_with_confidence(model, target)

    def doubt(docs: list[Doc]) -> np.ndarray:
        tracked = progress.track(docs, "Finding what the first model doubts", len(docs))
        sure = (
            np.append(doc.user_data[key]["tokens"], max(doc.cats.values(), default=1))
            for doc in annotated(nlp, tracked)
        )
        return np.array([(1 - answers).sum() / (len(answers) + 4) for answers in sure])

    return doubt
