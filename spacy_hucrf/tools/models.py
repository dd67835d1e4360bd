"""Loads a saved pipeline and the data that it is judged on."""

from collections.abc import Iterable
from pathlib import Path

from spacy import util
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..base import progress
from ..base.errors import HucrfError, advising
from ..corpus.labelled import read_labelled
from ..corpus.labelled.options import CONVERT_FIRST
from ..corpus.raw import read_docs
from ..model.features.attributes import import_code
from ..model.features.token_attributes import unannotated
from ..model.targets import Target
from ..model.text.fit import as_written
from ..pipeline.needs import given_annotation
from ..pipeline.scoring import on_intents
from ..pipeline.tagger import HucrfTagger

SYNTHETIC = "Trained on synthetic data. Its scores say nothing about real text."


def load_pipeline(model: str | Path, code: Path | None = None) -> Language:
    import_code(code)
    try:
        return util.load_model(model)
    except OSError:
        if Path(model, "config.cfg").is_file():
            raise
        raise HucrfError(
            f"{model} is not a trained pipeline. Give a folder such as training/NAME/model-best, "
            "or the name of an installed one."
        ) from None


def taggers_in(nlp: Language) -> dict[str, HucrfTagger]:
    return {name: pipe for name, pipe in nlp.pipeline if isinstance(pipe, HucrfTagger)}


def load(
    model: str | Path, code: Path | None = None, component: str = ""
) -> tuple[Language, HucrfTagger]:
    """A pipeline, from a folder or an installed package, and its tagger."""
    nlp = load_pipeline(model, code)
    ours = taggers_in(nlp)
    if len(ours) == 1:
        component = component or next(iter(ours))
    if component not in ours:
        raise HucrfError(
            f"{model} needs a hucrf_tagger, and --component must name one if there are several. "
            f"It has: {', '.join(ours) or 'none'}."
        )
    return nlp, ours[component]


def names_from(nlp: Language, tagger: HucrfTagger) -> list[str]:
    """The tagger and the components after it."""
    return nlp.pipe_names[nlp.pipe_names.index(tagger.name) :]


def is_synthetic(nlp: Language) -> bool:
    return nlp.meta["description"] == SYNTHETIC


def read_references(nlp: Language, path: Path, target: Target) -> list[Doc]:
    """The Docs of a DocBin, or of any other labelled file that needs no flags."""
    files = sorted(path.rglob("*.spacy")) if path.is_dir() else [path]
    if docbins := [file for file in files if file.suffix.lower() == ".spacy"]:
        docs = [doc for file in docbins for doc in read_docs(file, nlp.vocab)]
    else:
        with advising(CONVERT_FIRST):
            docs = read_labelled(path, target, nlp).docs
    if not any(map(len, docs)):
        raise HucrfError(f"{path} holds no examples. Give a file from `hucrf convert`.")
    return [doc for doc in docs if len(doc)]


def examples_of(nlp: Language, docs: Iterable[Doc], gold_tokens: bool = True) -> list[Example]:
    """With the Docs' own tokens and sentences, or else with their plain text tokenised afresh."""
    given, examples = given_annotation(nlp), []
    for doc in docs:
        if doc.vocab is not nlp.vocab:
            doc = Doc(nlp.vocab).from_bytes(doc.to_bytes())
        if gold_tokens:
            examples.append(Example(unannotated(doc, given), doc))
        else:
            written = as_written(doc)
            examples.append(Example(nlp.make_doc(written.text), written))
    return examples


def predicted(nlp: Language, examples: list[Example], disable: Iterable[str] = ()) -> list[Example]:
    done = nlp.pipe((example.predicted for example in examples), disable=disable)
    return [Example(doc, eg.reference) for doc, eg in zip(done, examples, strict=True)]


def tagged(nlp: Language, docs: Iterable[Doc], gold_tokens: bool = True) -> list[Example]:
    return on_own_intents(nlp, predicted(nlp, examples_of(nlp, docs, gold_tokens)))


def on_own_intents(nlp: Language, examples: list[Example]) -> list[Example]:
    intents = {name for tagger in taggers_in(nlp).values() for name in tagger.intents}
    return [on_intents(example, intents) for example in examples]


def before_tagging(nlp: Language, tagger: HucrfTagger, docs: Iterable[Doc]) -> list[Example]:
    """With what the components before the tagger set, such as a tok2vec's output."""
    return predicted(nlp, examples_of(nlp, docs), names_from(nlp, tagger))


def calibrate(nlp: Language, tagger: HucrfTagger, held_out: Path) -> list[Doc]:
    """Fit the tagger's confidences to a labelled file, whose Docs are returned."""
    docs = read_references(nlp, held_out, tagger.target)
    temperature = tagger.calibrate(before_tagging(nlp, tagger, docs))
    progress.say(f"Calibrated the confidences on {held_out}: temperature {temperature:.2f}")
    return docs
