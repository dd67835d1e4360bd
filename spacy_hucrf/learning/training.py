"""From a config and Docs to a trained pipeline."""

import random
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from spacy import registry, util
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.tokens import Doc
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from thinc.api import Config

from ..base.batches import batched
from ..corpus.labelled import write_docs
from ..model.targets import ANNOTATED_LABELS, ENTS
from ..pipeline.gold import collect_labels
from ..pipeline.reader import READER, in_memory
from ..pipeline.settings import COMPONENT
from ..pipeline.survey import random_state_kept
from ..pipeline.tagger import HucrfTagger

_UNTRAINED = ["config", "vocab", "tokenizer"]  # the parts of a pipeline that no update changes
_FIRST_TOKENS, _FIRST_EPOCHS = 3000, 15


def train(config: Config, docs: Sequence[Doc], dev: Sequence[Doc] = ()) -> Language:
    """Make the updates that `spacy train` makes, with these Docs in place of its files.

    With `dev`, the config's evaluations are made and logged, and the best model is returned.
    """
    with random_state_kept(), _served(config, docs) as path, _served(config, dev) as dev_path:
        served = config.copy()
        served["paths"] |= {"train": path, "dev": dev_path}
        nlp = init_nlp(served)
        filled = nlp.config.interpolate()
        # spaCy seeds again here, so that only this gives the model that `spacy train` does.
        if dev and filled["training"]["seed"] is not None:
            util.fix_random_seed(filled["training"]["seed"])
        training = registry.resolve(filled["training"], schema=ConfigSchemaTraining)  # type: ignore[arg-type]
        names = [training["train_corpus"], training["dev_corpus"]]
        corpus, dev_corpus = util.resolve_dot_names(filled, names)
        if any(ANNOTATED_LABELS in doc.user_data for doc in docs):
            _start_on_complete(nlp, corpus(nlp), training)
        evaluate = loop.create_evaluation_callback(nlp, dev_corpus, training["score_weights"])
        steps = loop.train_while_improving(
            nlp,
            training["optimizer"],
            loop.create_train_batches(nlp, corpus, training["batcher"], training["max_epochs"]),
            evaluate if dev else lambda: (0.0, {}),
            dropout=training["dropout"],
            eval_frequency=training["eval_frequency"],
            accumulate_gradient=training["accumulate_gradient"],
            patience=training["patience"],
            max_steps=training["max_steps"],
            exclude=training["frozen_components"],
            annotating_components=training["annotating_components"],
            before_update=training["before_update"],
        )
        if dev:
            nlp.from_bytes(_best(nlp, steps, training), exclude=_UNTRAINED)
        else:
            for _ in steps:
                pass
    nlp.config["paths"] = dict(config["paths"])
    return nlp


def _start_on_complete(
    nlp: Language, examples: Iterable[Example], training: dict[str, Any]
) -> None:
    """Where some Docs are annotated for fewer labels than others, first learn from the others.

    An O that may be any of some labels only confirms what the model believes already. From a cold
    start, it comes to find those labels nowhere, or everywhere.
    """
    every = list(examples)
    marked = [example.reference.user_data.get(ANNOTATED_LABELS) for example in every]
    labels = set(collect_labels(every, ENTS))
    complete = [x for x, own in zip(every, marked, strict=True) if own is None or labels <= {*own}]
    if 0 < len(complete) < len(every):
        random.Random(0).shuffle(complete)
        batch = next(batched(complete, len, _FIRST_TOKENS))
        frozen, annotating = training["frozen_components"], training["annotating_components"]
        for _ in range(_FIRST_EPOCHS):
            nlp.update(batch, sgd=training["optimizer"], exclude=frozen, annotates=annotating)


def _best(nlp: Language, steps: Iterator[Any], training: dict[str, Any]) -> bytes:
    """Take all the steps, and return the pipeline as it was at its best evaluation."""
    with nlp.select_pipes(disable=training["frozen_components"]):
        log, close_log = training["logger"](nlp, sys.stdout, sys.stderr)
    try:
        for _, info, is_best in steps:  # None, if the step was not evaluated
            if is_best:
                loop.update_meta(training, nlp, info)
                with nlp.use_params(training["optimizer"].averages):
                    best = nlp.to_bytes(exclude=_UNTRAINED)
            log(None if is_best is None else info)
    finally:
        close_log()
    return best


@contextmanager
def _served(config: Config, docs: Sequence[Doc]) -> Iterator[str]:
    """Where the config's readers find the Docs. Only a reader that is not ours needs a file."""
    if all(corpus.get("@readers") == READER for corpus in config["corpora"].values()):
        with in_memory(docs) as name:
            yield name
    else:
        with tempfile.TemporaryDirectory() as folder:
            write_docs(docs, path := Path(folder, "docs.spacy"))
            yield str(path)


def tagger_of(nlp: Language) -> HucrfTagger:
    """Of a pipeline that was made from a preset."""
    return cast(HucrfTagger, nlp.get_pipe(COMPONENT))
