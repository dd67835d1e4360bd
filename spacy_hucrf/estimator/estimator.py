"""scikit-learn's contract, with sklearn-crfsuite's inputs and outputs."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from spacy.language import Language

from ..base.checks import number
from ..base.errors import HucrfError
from ..base.outputs import check_replaceable
from ..base.overlay import overlaid
from ..learning.recipe import Recipe
from ..learning.training import tagger_of
from ..model.features.featurizer import Tokens
from ..model.hucrf import Hucrf
from ..model.predictor import USUAL_TEMPERATURES, Prediction
from ..model.settings import DEFAULT_HIDDEN, HIDDEN
from ..model.targets import ENTS, TAG
from ..pipeline.saving import save_pipeline
from ..pipeline.settings import COMPONENT
from ..pipeline.wordlists import SENTENCES_A_CALL, by_sentence
from .listed import ListedModel
from .tags import Tags
from .words import Raw, encoded, fit_words, visible

_FOR_WORDS = ("preset", "templates", "raw", "theta", "subwords", "encoder")
_NESTED = "trainer__"


class Sentences(list):
    """Results by sentence: a list, which numpy takes as one row of lists, whatever their lengths.

    scikit-learn needs that to join the results of folds.
    """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))


class Estimator(BaseEstimator):
    """A sequence tagger. X holds sentences of words or of feature dicts, and y their tags.

    hidden: the number of hidden units
    epochs: by default 10 to 30, the more the smaller the data
    trainer: training settings, such as {"dropout": 0.5}. A search names one as trainer__dropout.

    For words alone:
    preset: ner, pos, slots or a config file. By default ner for entity tags, else pos.
    templates: features in place of the preset's
    raw: unlabeled text to pre-train on: a file, a folder, or a list of sentences
    theta: a file from `hucrf pretrain`, in place of `raw`
    subwords: hf:MODEL, a transformer whose input embeddings give every word a vector
    encoder: hf:MODEL, a transformer whose frozen layers it reads, also when it predicts
    lang: the spaCy language of `raw` and of the saved pipeline
    """

    def __init__(
        self,
        *,
        hidden: int = DEFAULT_HIDDEN,
        epochs: float | None = None,
        trainer: dict[str, Any] | None = None,
        preset: str | Path | None = None,
        templates: list[str] | None = None,
        raw: Raw | None = None,
        theta: str | Path | None = None,
        subwords: str | None = None,
        encoder: str | None = None,
        lang: str = "en",
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.epochs, self.trainer = hidden, epochs, trainer
        self.preset, self.templates, self.lang = preset, templates, lang
        self.raw, self.theta, self.subwords = raw, theta, subwords
        self.encoder, self.random_state = encoder, random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = self.trainer if deep and isinstance(self.trainer, Mapping) else {}
        return super().get_params(deep) | {f"{_NESTED}{name}": x for name, x in nested.items()}

    def set_params(self, **params: Any) -> "Estimator":
        nested = {
            name.removeprefix(_NESTED): params.pop(name)
            for name in list(params)
            if name.startswith(_NESTED)
        }
        super().set_params(**params)
        if nested:
            self.trainer = {**(self.trainer or {}), **nested}
        return self

    def fit(
        self,
        X: Iterable[Sequence[Any]],
        y: Iterable[Sequence[str]],
        X_dev: Iterable[Sequence[Any]] | None = None,
        y_dev: Iterable[Sequence[str]] | None = None,
    ) -> "Estimator":
        """As in sklearn-crfsuite, dev data is only scored. `dev_score_` is its `score`."""
        X, y = _paired(X, y)
        if (X_dev is None) != (y_dev is None):
            raise HucrfError("Pass both X_dev and y_dev, or neither.")
        dev = None if X_dev is None or y_dev is None else _paired(X_dev, y_dev, "_dev")
        if not any(map(len, X)):
            raise HucrfError("X has no tokens. Give sentences, each a list of words or of dicts.")
        HIDDEN.check("`hidden`", _plain(self.hidden))
        number(0, 10_000, over=True).or_else(None, "None").check(
            "`epochs`", epochs := _plain(self.epochs)
        )
        tags, seed = Tags(y), int(check_random_state(self.random_state).randint(2**31))
        model: Language | ListedModel
        if isinstance(next(chain.from_iterable(X)), str):
            _check_words(X)
            model = fit_words(self._recipe(tags, seed), X, tags, self.raw, epochs)
        elif given := [name for name in _FOR_WORDS if getattr(self, name) is not None]:
            raise HucrfError(
                f"`{given[0]}` needs sentences of words, and X has feature dicts. Leave it out, or "
                "pass the words themselves."
            )
        else:
            model = ListedModel(X, tags, _plain(self.hidden), self._trainer, epochs, seed)
        del tags.states, tags.bounds
        self._model, self._tags = model, tags
        self.dev_score_: float | None = None
        self._crf.temperatures = USUAL_TEMPERATURES
        if dev and any(dev[1]):
            self.dev_score_ = self.score(*dev)
        return self

    @property
    def classes_(self) -> list[str]:
        """The tags of y, in a new list each time."""
        check_is_fitted(self)
        return list(self._tags.classes)

    @property
    def _trainer(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in (self.trainer or {}).items()}

    def _recipe(self, tags: Tags, seed: int) -> Recipe:
        if self.raw is not None and self.theta is not None:
            raise HucrfError("`theta` is made from raw text, so give either it or `raw`.")
        target = ENTS if tags.scheme.spans else TAG
        recipe = Recipe.from_preset(
            self.preset or "", target, self.lang, seed, theta=self.theta, subwords=self.subwords
        )
        recipe = recipe.over_layers(self.encoder) if self.encoder else recipe
        recipe = recipe.trained_with(self._trainer)
        tagger = recipe.config["components"][COMPONENT]
        if self.hidden != DEFAULT_HIDDEN:
            tagger["hidden"] = _plain(self.hidden)
        if self.templates is not None:
            tagger["templates"] = list(self.templates)
        return recipe

    @property
    def _crf(self) -> Hucrf:
        if isinstance(self._model, ListedModel):
            return self._model.crf
        return tagger_of(self._model).crf

    def _predictions(self, X: Iterable[Sequence[Any]]) -> Iterator[tuple[list, Prediction]]:
        check_is_fitted(self)
        X, predictor = _sentences(X, "X"), self._crf.predictor
        if not isinstance(self._model, ListedModel):
            _check_words(X)
        for first in range(0, len(X), SENTENCES_A_CALL):
            group = X[first : first + SENTENCES_A_CALL]
            if isinstance(self._model, ListedModel):
                batch, extra = self._model.batch(group, first), None
            else:
                words = list(map(visible, group))
                batch = predictor.batch(Tokens.of_words(words, self._model.vocab))
                extra = encoded(self._model, words)
            yield group, predictor.predict(batch, extra, [self._tags.constrain])

    def predict(self, X: Iterable[Sequence[Any]]) -> list[list[str]]:
        """The best tags of each sentence, in the scheme of y."""
        found = Sentences()
        for group, prediction in self._predictions(X):
            found += by_sentence(self._tags.names(prediction.path, prediction.batch.bounds), group)
        return found

    def predict_marginals(self, X: Iterable[Sequence[Any]]) -> list[list[dict[str, float]]]:
        """For each token, the probability of each of `classes_`."""
        found = Sentences()
        for group, prediction in self._predictions(X):
            rows = self._tags.probabilities(prediction.marginals(), prediction.batch.bounds)
            named = [dict(zip(self._tags.classes, row, strict=True)) for row in rows.tolist()]
            found += by_sentence(named, group)
        return found

    def predict_single(self, xseq: Sequence[Any]) -> list[str]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Sequence[Any]) -> list[dict[str, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Sequence[Any]], y: Iterable[Sequence[str]]) -> float:
        """The share of tokens with the right tag, as in sklearn-crfsuite."""
        X, y = _paired(X, y)
        pairs = zip(chain(*self.predict(X)), chain(*y), strict=True)
        return float(np.mean([found == given for found, given in pairs]))

    def to_disk(self, path: str | Path) -> None:
        """Save it as a pipeline for `spacy.load`, which sets entities or `token.tag`."""
        check_is_fitted(self)
        if isinstance(self._model, ListedModel):
            raise HucrfError(
                "A spaCy pipeline reads words, and this was fitted on feature dicts. Save it with "
                "joblib, or fit it on words."
            )
        path = Path(path)
        if path.exists() and not (path.is_dir() and (path / COMPONENT).is_dir()):
            check_replaceable(path, "config.cfg")
        with tempfile.TemporaryDirectory() as folder:
            save_pipeline(self._model, Path(folder))
            with overlaid(Path(folder), path):
                pass


def _plain(value: Any) -> Any:
    """A search's grid may hold numpy's numbers."""
    return value.item() if isinstance(value, np.generic) else value


def _sentences(given: Iterable[Sequence[Any]], name: str) -> list[Sequence[Any]]:
    sentences = list(given) if isinstance(given, Iterable) else [given]
    for i, sentence in enumerate(sentences):
        if isinstance(sentence, str | bytes | dict) or not hasattr(sentence, "__len__"):
            raise HucrfError(
                f"{name}[{i}] is {sentence!r:.40}, and must be a list with an item for each token. "
                'Pass a list of sentences, as in [["Ann", "left"]].'
            )
    return sentences


def _paired(
    X: Iterable[Sequence[Any]], y: Iterable[Sequence[str]], part: str = ""
) -> tuple[list[Sequence[Any]], list[Sequence[str]]]:
    """part: what the arguments' names end in"""
    X, y = _sentences(X, f"X{part}"), _sentences(y, f"y{part}")
    if len(X) != len(y):
        raise HucrfError(
            f"X{part} has {len(X):,} sentences, and y{part} has {len(y):,}. Give each its tags."
        )
    for i, (tokens, tags) in enumerate(zip(X, y, strict=True)):
        if len(tokens) != len(tags):
            raise HucrfError(
                f"X{part}[{i}] has {len(tokens)} tokens, and y{part}[{i}] has {len(tags)} tags. "
                "Give each token one tag."
            )
        if not all(isinstance(tag, str) and tag for tag in tags):
            raise HucrfError(
                f"y{part}[{i}] has a tag that is empty or not a string. Use `str` on each."
            )
    return X, [list(map(str, tags)) for tags in y]


def _check_words(X: list[Sequence[Any]]) -> None:
    for i, words in enumerate(X):
        if not all(isinstance(word, str) for word in words):
            raise HucrfError(
                f"X[{i}] has a token that is not a string. An estimator takes either words or "
                "feature dicts: give the same kind throughout."
            )
