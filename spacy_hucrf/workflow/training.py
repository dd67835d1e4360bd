"""`spacy train`, then calibration, as one step that either finishes or leaves nothing."""

import shutil
import sys
from pathlib import Path

from spacy import util
from spacy.cli._util import show_validation_error
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train

from .. import progress, storage
from ..configs import read_config, save_config
from ..credits import add_credit, pipeline_credit
from ..errors import HucrfError
from ..features.attributes import import_code
from . import models
from .layout import COMPONENT, Training
from .settings import Settings


def train_model(settings: Settings, files: Training) -> None:
    import_code(settings.code_file)
    with show_validation_error(files.config, hint_fill=False):
        nlp = init_nlp(read_config(files.config, interpolate=False))
    if settings.pipeline:
        meta = util.load_meta(settings.pipeline / "meta.json")
        add_credit(nlp.meta, pipeline_credit(meta), "word vectors")
    if settings.synthetic:
        nlp.meta["description"] = models.SYNTHETIC
        progress.say("The data is synthetic, and so are the scores below.")
    # spaCy writes model-best as it goes, so it goes elsewhere until it is final.
    scratch = settings.work / "training"
    scratch.mkdir(exist_ok=True)
    files.log.unlink(missing_ok=True)
    train(nlp, scratch, stdout=sys.stdout, stderr=sys.stderr)
    save_config(nlp.config, scratch / DIR_MODEL_BEST / "config.cfg")
    del nlp
    calibrate(scratch / DIR_MODEL_BEST, settings.part("dev"), component=COMPONENT)
    with storage.atomic(files.model) as draft:
        shutil.move(scratch / DIR_MODEL_BEST, draft)
    shutil.rmtree(scratch)


def calibrate(model: Path, dev: Path, code: Path | None = None, component: str = "") -> float:
    """Fit the confidences of a saved pipeline to held-out data, in place."""
    if not model.is_dir():
        raise HucrfError(f"{model} is not a folder. Give one such as training/NAME/model-best.")
    nlp, tagger = models.load(model, code, component)
    examples = models.read_examples(nlp, dev)
    # The tagger sees what the components before it have set, such as a tok2vec's output.
    docs = nlp.pipe((eg.predicted for eg in examples), disable=models.names_from(nlp, tagger))
    for example, doc in zip(examples, docs, strict=True):
        example.predicted = doc
    temperature = tagger.calibrate(examples)
    tagger.to_disk(model / tagger.name)
    progress.say(f"Calibrated the confidences on {dev}: temperature {temperature:.2f}")
    return temperature
