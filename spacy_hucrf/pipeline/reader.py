"""`spacy_hucrf.Corpus.v1`: whole documents with their gold tokens and sentences.

spaCy's own reader gives either whole documents without sentences, or lone sentences.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus, Example
from spacy.training.corpus import walk_corpus
from spacy.vocab import Vocab

from ..base.checks import number
from ..base.errors import HucrfError
from ..model.credits import credit_teacher
from ..model.features.token_attributes import unannotated
from ..model.text.absent import takes_text
from ..model.text.fit import Sample
from .needs import given_annotation

READER = "spacy_hucrf.Corpus.v1"
_CHECKED = 50  # Docs whose tokens are compared with the tokenizer's
_in_memory: dict[str, Callable[[Vocab], list[Doc]]] = {}


@contextmanager
def in_memory(docs: Iterable[Doc]) -> Iterator[str]:
    """A name that the reader takes in place of a path. A config can hold that, and no Docs."""
    name, docs = f"memory-{uuid.uuid4().hex}", list(filter(len, docs))
    packed = DocBin(docs=docs, store_user_data=any(doc.user_data for doc in docs))
    _in_memory[name] = cache(lambda vocab: list(packed.get_docs(vocab)))
    try:
        yield name
    finally:
        del _in_memory[name]


def _references(nlp: Language, path: Path | None) -> Iterator[Doc]:
    if held := _in_memory.get(str(path)):
        return iter(held(nlp.vocab))
    if path is None or not Path(path).exists() or not (files := walk_corpus(path, ".spacy")):
        raise HucrfError(
            f"There is no corpus at {path}. Give --paths.train and --paths.dev the .spacy files "
            "that `hucrf convert` wrote."
        )
    credit_teacher(nlp.meta, Path(path))
    return Corpus(path).read_docbin(nlp.vocab, files)


@registry.readers(READER)
def create_reader(
    path: Path | None, retokenize: float = 0.0, check_tokens: bool = True
) -> Callable[[Language], Iterator[Example]]:
    """retokenize: the share of documents to take through the pipeline's tokenizer instead.

    check_tokens: whether to refuse data whose tokens that tokenizer would not give
    """
    number(0, 1).check("The corpus's `retokenize`", retokenize)

    def read(nlp: Language) -> Iterator[Example]:
        references = _references(nlp, path)
        rng, given = np.random.default_rng(0), given_annotation(nlp)
        # Those attributes belong to the gold tokens, unless the tokenizer is to set them all.
        share = 0 if (given and retokenize < 1) or not takes_text(nlp) else retokenize
        if check_tokens and takes_text(nlp) and not given:
            first = list(islice(references, _CHECKED))
            Sample(first).check(nlp.tokenizer)
            references = chain(first, references)
        for reference in references:
            if rng.random() < share:
                yield Example(nlp.make_doc(reference.text), reference)
            else:
                yield Example(unannotated(reference, given), reference)

    return read
