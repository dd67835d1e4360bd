"""Loads a saved pipeline and the data that it is judged on."""

from pathlib import Path

from spacy import util
from spacy.language import Language
from spacy.training import Example

from ..corpus.labelled import ReadOptions
from ..corpus.labelled.docbin import read_docbin
from ..corpus.labelled.report import Report
from ..corpus.labelled.source import Source
from ..errors import HucrfError
from ..features.attributes import import_code
from ..pipeline.needs import given_annotation
from ..pipeline.reader import unannotated
from ..pipeline.tagger import HucrfTagger

SYNTHETIC = "Trained on synthetic data. Its scores say nothing about real text."


def load(
    model: str | Path, code: Path | None = None, component: str = ""
) -> tuple[Language, HucrfTagger]:
    """A pipeline, from a folder or an installed package, and its tagger."""
    import_code(code)
    nlp = util.load_model(model)
    ours = {name: pipe for name, pipe in nlp.pipeline if isinstance(pipe, HucrfTagger)}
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


def refuse_spans_key(spans_key: str | None) -> None:
    if spans_key:
        raise HucrfError(
            "The workflow, `hucrf evaluate` and `hucrf report` read doc.ents, and the tagger has a "
            "`spans_key`. Remove that setting, or use `spacy train` and `spacy evaluate`."
        )


def is_synthetic(nlp: Language) -> bool:
    return nlp.meta["description"] == SYNTHETIC


def read_examples(nlp: Language, path: Path, *, gold_tokens: bool = True) -> list[Example]:
    """With the DocBin's own tokens and sentences, or else with its plain text tokenised afresh."""
    docs = read_docbin(Source(path, "", ReadOptions(), Report(str(path))), nlp.vocab)
    given = given_annotation(nlp)
    examples = [
        Example(unannotated(doc, given) if gold_tokens else nlp.make_doc(doc.text), doc)
        for doc in docs
        if len(doc)
    ]
    if not examples:
        raise HucrfError(f"{path} holds no examples. Give a file from `hucrf convert`.")
    return examples
