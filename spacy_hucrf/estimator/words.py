"""A spaCy pipeline trained on lists of words, and on raw text if there is any."""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from spacy import util
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..base.configs import save_config
from ..learning.recipe import Recipe
from ..learning.stages import Stages
from ..learning.training import tagger_of
from ..model.spelling import normalise
from ..model.targets import ENTS, TAG
from ..pipeline.settings import COMPONENT
from ..pipeline.states import States
from .tags import Tags

Raw = str | Path | Iterable[str | Sequence[str]]


def visible(words: Iterable[str]) -> list[str]:
    """The tagger skips white space, and here each word needs a tag."""
    return [str(x) if (x if x.isascii() else normalise(x)).strip() else "_" for x in words]


def encoded(nlp: Language, sentences: list[list[str]]) -> np.ndarray | None:
    """A row for each word, if the tagger has an encoder."""
    if (encoder := tagger_of(nlp).encoder) is None:
        return None
    docs = nlp.pipe((Doc(nlp.vocab, words) for words in sentences), disable=[COMPONENT])
    if not any(sentences):
        return np.zeros((0, tagger_of(nlp).crf.predictor.n_extra), np.float32)
    return encoder.predict(list(docs))


def fit_words(
    recipe: Recipe, X: Sequence[Sequence[str]], tags: Tags, raw: Raw | None, epochs: float | None
) -> Language:
    vocab = Vocab()
    target = States(ENTS if tags.scheme.spans else TAG, tags.scheme, vocab)
    words, values = visible(chain.from_iterable(X)), target.values[tags.states]
    docs = [
        Doc(vocab, words[a:b]).from_array(target.outputs, np.ascontiguousarray(values[a:b]))  # type: ignore[arg-type]
        for a, b in pairwise(tags.bounds.tolist())
    ]
    recipe = recipe.initialized(labels=list(tags.scheme.labels))
    if raw is None:
        return _without_words(recipe.fit(docs, epochs))
    with tempfile.TemporaryDirectory() as folder:
        names = "config.cfg", "shards", "clusters", "theta.hucrf"
        config, shards, clusters, theta = (Path(folder, name) for name in names)
        save_config(recipe.config, config)
        stages = Stages(config, shards, clusters, theta, recipe.config["system"]["seed"])
        stages.run([_as_file(raw, Path(folder, "raw.txt"))], len(tags.classes))
        nlp = recipe.initialized(theta=str(theta)).fit(docs, epochs)
    nlp.config["initialize"]["components"][COMPONENT]["theta"] = None
    return _without_words(nlp)


def _without_words(nlp: Language) -> Language:
    """A copy whose Vocab has met no text, since joblib saves all that it holds."""
    return util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes(exclude=["strings"]))


def _as_file(raw: Raw, spare: Path) -> Path:
    if isinstance(raw, str | Path):
        return Path(raw)
    with spare.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{line if isinstance(line, str) else ' '.join(line)}\n" for line in raw)
    return spare
