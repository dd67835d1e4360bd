"""Other readings of a text, and the reasons for the best one."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._decode import IMPOSSIBLE
from ..kernels._lattice import marginals
from ..model.decoder import tempered
from ..model.features.compiling import DENSE
from ..model.features.token_attributes import LINE_START
from ..model.predictor import Prediction
from .annotation import Annotation
from .states import label_name


class Reading(NamedTuple):
    """A label for each token (IOB2 for entities), and the probability of all of them together."""

    labels: list[str]
    probability: float


class Reason(NamedTuple):
    """A feature, and how much of its label's lead over the runner-up would go without it."""

    template: str
    words: str
    effect: float


class Explanation(NamedTuple):
    index: int  # type: ignore[assignment]
    text: str
    label: str
    runner_up: str
    reasons: list[Reason]


def best_paths(prediction: Prediction, n: int) -> list[tuple[np.ndarray, float]]:
    """The n best paths through all of a Doc's sentences, with their probabilities."""
    predictor, temperature = prediction.predictor, prediction.predictor.temperatures.labels
    chain = predictor.decoders[0].tempered(temperature).chain
    emissions = tempered(prediction.emissions(), temperature)
    transitions = predictor.decoders[0].tempered_scores(temperature).transitions
    bounds, best = prediction.batch.bounds, emissions.copy()
    path = chain.viterbi(best, bounds)
    states, steps, _ = marginals(chain, emissions, bounds, path)
    starts = bounds[:-1]
    log_best = np.log(np.append(states[starts, path[starts]], steps).clip(1e-300)).sum()
    K = predictor.scheme.K
    # A path's next-best neighbours keep its labels from some token on, change the one before, and
    # are best from there back. Only tokens before its own change may change, so none comes twice.
    into = np.where(predictor.scheme.legal.transitions, transitions, IMPOSSIBLE).T
    ends = np.isin(np.arange(len(path)), bounds[1:] - 1)
    found: list[tuple[np.ndarray, float]] = []
    tie = itertools.count()
    heap = [(0.0, next(tie), path, len(path), 0)]
    while heap and len(found) < n:
        cost, _, parent, t, state = heapq.heappop(heap)
        current = parent.copy()
        if t < len(path):
            s = np.searchsorted(bounds, t, "right") - 1
            sentence = slice(bounds[s], bounds[s + 1])
            current[: bounds[s]], current[t] = path[: bounds[s]], state
            chain.complete(best[sentence], current[sentence], t - bounds[s])
        found.append((current, float(np.exp(log_best - cost))))
        rivals = best[:t, :K] + np.where(ends[:t, None], 0, into[np.roll(current, -1)[:t]])
        losses = rivals[np.arange(t), current[:t], None] - rivals
        losses[np.arange(t), current[:t]] = np.inf
        for flat in np.argsort(losses, axis=None)[: n - len(found)]:
            if losses.flat[flat] < 1e20:
                step = (cost + float(losses.flat[flat]), next(tie), current, *divmod(int(flat), K))
                heapq.heappush(heap, step)
    return found


def readings(annotation: Annotation, n: int) -> list[Reading]:
    vocab = annotation.docs[0].vocab
    return [
        Reading([label_name(row, vocab) for row in annotation.values(path).tolist()], probability)
        for path, probability in best_paths(annotation.prediction, n)
    ]


def explanations(annotation: Annotation, top: int) -> list[Explanation]:
    prediction = annotation.prediction
    predictor, batch = prediction.predictor, prediction.batch
    width = predictor.scorer.parameters.H
    hidden = np.zeros((batch.n_tokens, width), np.float32)
    # Without the existing annotation, by which a tagged Doc's labels would have no rivals.
    emissions = predictor.emissions(batch, prediction.extra, hidden)[0]
    states = prediction._replace(emissions=emissions.view).marginals(1.0)
    texts = [token.text for token in annotation.docs[0]]
    flagged = [*(f"lexicon:{name}" for name in predictor.featurizer.lexicons), LINE_START]
    marks = dict(zip(flagged, batch.token_attributes.T, strict=False))  # which come first
    results = []
    origins = batch.origins.tolist()
    kept = [texts[i] for i in origins]
    spelled = dict(zip(batch.entries.tolist(), kept, strict=True)) | {0: "(edge)"}
    for t, (i, state) in enumerate(zip(origins, prediction.path, strict=True)):
        same = predictor.scheme.label_of == predictor.scheme.label_of[state]
        rival = int(np.where(same, -1, states[t]).argmax())
        features = list(_features(prediction, t, spelled, kept, marks))
        a = hidden[t] - np.vstack([np.zeros(width), *(row for _, _, row in features)])
        scores = predictor.scorer.emission.scores(a.astype(np.float32))
        leads = scores[:, state] - scores[:, rival]
        effects = leads[0] - leads[1:]
        order = np.argsort(-np.abs(effects), kind="stable")[:top]
        reasons = [
            Reason(features[k][0], features[k][1], float(effects[k])) for k in order if effects[k]
        ]
        names = predictor.scheme.names
        results.append(Explanation(i, texts[i], names[state], names[rival], reasons))
    return results


def _features(
    prediction: Prediction,
    t: int,
    spelled: dict[int, str],
    texts: list[str],
    marks: dict[str, np.ndarray],
) -> Iterator[tuple[str, str, np.ndarray]]:
    """The template, the words and the share of the activation of each of a token's features."""
    predictor, batch = prediction.predictor, prediction.batch
    featurizer, scorer = predictor.featurizer, predictor.scorer
    activation, parameters = scorer.activation, scorer.parameters
    keys, weights, _ = featurizer.extractor.expand(batch, np.array([t], np.int32))
    rows = iter(activation.of_features(keys) * weights[:, None])  # in the loops' order
    for word, view, weight in featurizer.extractor.links_of(batch, t):
        for template in featurizer.by_view[view]:
            name = template[0].attribute
            if name in DENSE:
                vector = np.asarray(batch.words.vectors)[word, featurizer.vector_columns[name]]
                projection = parameters.projections.values[featurizer.dense_rows[template]]
                row = weight * activation.of_input(vector, projection)
            else:
                values = np.asarray(batch.words.attributes)[word, featurizer.columns[name]]
                row = sum((next(rows) for value in values if value), np.zeros(parameters.H))
            yield str(template), spelled[word], row
    s = np.searchsorted(batch.bounds, t, "right")
    sentence = range(batch.bounds[s - 1], batch.bounds[s])
    for template in featurizer.token_templates:
        places = [t + view.low for _, view in template]
        name = template[0].attribute
        if template in featurizer.flags and not (places[0] in sentence and marks[name][places[0]]):
            continue
        words = " ".join(texts[i] if i in sentence else spelled[0] for i in places)
        yield str(template), words, next(rows)
    if prediction.extra is not None:
        projection = parameters.encoder_projection.values
        yield "encoder", texts[t], activation.of_input(prediction.extra[t], projection)
