"""The steps `train` and `teach`, and how a run's models are saved."""

from pathlib import Path

from spacy import registry, util
from spacy.cli._util import show_validation_error
from spacy.language import Language
from spacy.training.loop import create_before_to_disk_callback

from ...base import progress
from ...base.configs import read_config
from ...base.errors import HucrfError
from ...base.outputs import atomic, withdrawn
from ...corpus.named import CORPORA
from ...learning import training
from ...learning.scores.tally import Tally
from ...model.credits import LABELLED_DATA, add_credit, borrowed, credit_teacher, pipeline_credit
from ...model.predictor import USUAL_TEMPERATURES
from ...pipeline.saving import save_pipeline
from ...tools import models
from ..layout import Training
from ..prepare.config import named_inputs, write_student_config, write_teacher_config
from ..prepare.data import docs_in
from ..prepare.teacher import lesson
from ..publish import publish
from ..results import Results
from ..settings import Settings
from ..variables import NO_TEACHER
from .ruling import label_with_rules


def train(s: Settings) -> None:
    """Train and calibrate training/NAME/model-best"""
    if s.spreads_rules:
        label_with_rules(s)
    # A student that is still up to date stays in its place.
    if _train(s, "train", s.alone) or not (s.teaches or s.summary.refitted):
        publish(s, s.alone.model, s.model)


def teach(s: Settings) -> None:
    """Train the teacher, let it label raw text, train a student, and keep the better model"""
    if s.trains_teacher:
        write_teacher_config(s)
        if _train(s, "teacher", s.over_layers) or not s.summary.refitted:
            publish(s, s.over_layers.model, s.teacher_model)
    if not s.teaches:
        lacking = "--vars.raw" if s.trains_teacher else "--vars.teacher"
        progress.say(f"No student is trained, since there is no {lacking}.")
        return
    if not s.alone.model.is_dir():
        raise HucrfError(f"The step `teach` needs {s.alone.model}. Run the step `train`, or `all`.")
    lesson(s).write(s.taught, s.stamps)
    write_student_config(s)
    if _train(s, "student", s.student) or not s.summary.refitted:
        publish(s, Results(s).kept.model, s.model)


def _train(s: Settings, step: str, files: Training) -> bool:
    config = read_config(files.config)
    labels, dev = (Path(config["paths"][part]) for part in ("train", "dev"))
    outside, named = named_inputs(config)
    return s.stamps.run(
        step,
        lambda: _write_model(s, files, labels, dev),
        values=(s.synthetic, outside),
        inputs=[files.config, labels, dev, s.code_file, *named],
        outputs=[files.model, files.log],
    )


def _write_model(s: Settings, files: Training, labels: Path, dev: Path) -> None:
    if s.synthetic:
        progress.say("The data is synthetic, and so are the scores below.")
    config = read_config(files.config, interpolate=False)
    # spaCy writes over no log.
    with withdrawn(files.log), show_validation_error(files.config, hint_fill=False):
        nlp = training.train(config, docs_in(labels), docs_in(dev))
    if not s.dev_part:
        training.tagger_of(nlp).crf.temperatures = USUAL_TEMPERATURES
    docs = models.calibrate(nlp, training.tagger_of(nlp), dev) if s.dev_part else []
    if docs and s.teacher != NO_TEACHER:
        nlp.meta["dev_interval"] = Tally(models.tagged(nlp, docs), s.scored).score()._asdict()
    save_model(s, nlp, files.model, is_taught=files == s.student)


def save_model(s: Settings, nlp: Language, folder: Path, is_taught: bool) -> None:
    """With the credits of all that it has learned from."""
    if is_taught:
        credit_teacher(nlp.meta, s.taught)
    if s.corpus in CORPORA:
        add_credit(nlp.meta, CORPORA[s.corpus].source, LABELLED_DATA)
    if s.pipeline:
        credit = pipeline_credit(util.load_meta(s.pipeline / "meta.json"))
        add_credit(nlp.meta, credit, "word vectors")
    if s.synthetic:
        nlp.meta["description"] = models.SYNTHETIC
    training.tagger_of(nlp).credits = borrowed(nlp.meta)
    hook = registry.resolve({"it": nlp.config.interpolate()["training"]["before_to_disk"]})["it"]
    with atomic(folder) as draft:
        save_pipeline(create_before_to_disk_callback(hook)(nlp), draft)
