"""Tiny models with random weights, and their maths done the slow way in float64."""

import itertools

import numpy as np
from scipy.special import expit, logsumexp
from spacy.vectors import Vectors
from spacy.vocab import Vocab

from spacy_hucrf.kernels._parameters import CHAIN_PARTS, HEAD_PARTS, INPUT_PARTS
from spacy_hucrf.kernels._rows import FrozenRows
from spacy_hucrf.kernels._table import hash_strings
from spacy_hucrf.model.features.featurizer import DENSE, Featurizer, Tokens
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.hucrf import Hucrf
from spacy_hucrf.model.scheme import Scheme
from spacy_hucrf.model.settings import TrainerSettings

BLOCKS = ("theta", *INPUT_PARTS, "V", *CHAIN_PARTS)
TEMPLATES = ["lower[-1,0]", "suffix1[0]", "lower[1..2]", "shape[-1]&shape[0]"]
WORDS = ["Ann", "met", "Bo"]
PLAIN_STEPS = {"adaptive": False, "negligible": 0}

VOCAB = Vocab()
VECTORS = VOCAB.vectors = Vectors(
    strings=VOCAB.strings, data=np.random.default_rng(0).normal(size=(3, 5)).astype("f")
)
for _row, _word in enumerate(WORDS):
    VECTORS.add(_word, row=_row)


def batch_of(featurizer, documents, width=16):
    """Lay out lists of words. A word that starts with ^ starts a sentence."""
    marked = [word for document in documents for word in document]
    words = [word.removeprefix("^") for word in marked]
    tokens = np.zeros((len(words), 2), np.uint64)
    tokens[:, 0], tokens[:, 1] = hash_strings(words), [word[0] == "^" for word in marked]
    spelling = dict(zip(tokens[:, 0].tolist(), words, strict=True))
    lengths = [len(document) for document in documents]
    return featurizer.batch(
        Tokens(tokens, lengths, lambda ks: [spelling[k] for k in ks], VOCAB), width
    )


def everything(batch):
    return np.arange(batch.n_tokens, dtype=np.int32)


def random_model(
    n_labels, spans, hidden, *, words=WORDS, templates=TEMPLATES, n_extra=0, heads=(), **given
):
    """A model and a batch of `words`. Each feature has a learned row, and half a frozen one.

    heads: its number of layers and its intents
    """
    rng = np.random.default_rng([n_labels, hidden])
    featurizer = Featurizer(parse_templates(templates), {}, pipeline_width=5)
    width = -(-hidden // 16) * 16
    batch = batch_of(featurizer, [words], width)
    keys = np.unique(featurizer.extractor.expand(batch, everything(batch))[0])

    def rows(n, scale):
        return np.pad(rng.normal(0, scale, (n, hidden)), ((0, 0), (0, width - hidden)))

    plain = dict.fromkeys(["rate_theta", "rate_V", "rate_chain", "rate_vectors", "rate_mixing"], 1)
    plain["rate_encoder"] = plain["rate_intents"] = 1
    plain |= dict.fromkeys(["margin", "dropout", "context_dropout", "init_theta", "decay"], 0)
    plain |= dict.fromkeys(["word_dropout", "sparsity", "decorrelation", "average_power"], 0)
    scheme = Scheme([f"L{i}" for i in range(n_labels)], spans)
    frozen = FrozenRows.quantise(keys[::2], rows(len(keys[::2]), 0.3))
    model = Hucrf(
        featurizer, scheme, hidden, TrainerSettings(**plain | given), 0, frozen, n_extra, *heads
    )
    parameters = model.parameters
    parameters.reserve(len(keys))
    parameters.table.find(keys, add=True)
    parameters.theta.values[: len(keys)] = rows(len(keys), 0.3)
    for block in (getattr(parameters, name) for name in INPUT_PARTS):
        block.values[:] = rows(block.n_rows, 0.3)
    for head in parameters.heads:
        head.V.values[:] = rows(head.K, 1 / np.sqrt(hidden))
        for block in (getattr(head, name) for name in HEAD_PARTS[1:]):
            block.values[:, : head.K] = rng.normal(size=(block.n_rows, head.K))
    return model, batch


def block_of(model, name):
    """Of θ, or of the first chain."""
    return getattr(model.parameters.chains[0] if name in HEAD_PARTS else model.parameters, name)


def weights_of(model):
    return {name: block_of(model, name).values.astype(float) for name in BLOCKS}


def activations(model, batch, weights):
    """a(t), feature by feature. `weights` holds the blocks, and `extra` if the model takes it."""
    featurizer, table, frozen = model.featurizer, model.parameters.table, model.parameters.frozen
    a = np.tile(weights["bias"], (batch.n_tokens, 1))
    for t in range(batch.n_tokens):
        keys, values, _ = featurizer.extractor.expand(batch, np.array([t], np.int32))
        ids = zip(table.find(keys), frozen.table.find(keys), values, strict=True)
        for learned, fixed, value in ids:
            if learned >= 0:
                a[t] += value * weights["theta"][learned]
            if fixed >= 0:
                a[t] += value * frozen.scales[fixed] * (frozen.values[fixed] @ weights["mixing"])
        for word, view, value in featurizer.extractor.links_of(batch, t):
            for template in featurizer.by_view[view]:
                if (name := template[0].attribute) in DENSE:
                    vector = np.asarray(batch.words.vectors)[word, featurizer.vector_columns[name]]
                    a[t] += value * (
                        vector @ weights["projections"][featurizer.dense_rows[template]]
                    )
    if model.n_extra:
        a += weights["extra"] @ weights["encoder_projection"]
    return a[:, : model.hidden]


def emissions(model, a, weights):
    inputs = a[:, None] + weights["V"][:, : model.hidden]
    units = np.maximum(inputs, 0) if model.settings.perceptron else np.logaddexp(0, inputs)
    return units.sum(-1) + weights["label_bias"][0, : model.scheme.K]


def chain_scores(model, n, weights):
    """Every legal path of n labels, and the sum of its start, transition and end scores."""
    K = model.scheme.K
    paths = np.array(list(itertools.product(range(K), repeat=n)))
    if not model.settings.transitions:
        return paths, np.zeros(len(paths))
    moves, start, end = (
        np.where(legal, weights[name][:, :K], -np.inf)
        for name, legal in model.scheme.legal._asdict().items()
    )
    scores = start[0, paths[:, 0]] + end[0, paths[:, -1]]
    scores += moves[paths[:, :-1], paths[:, 1:]].sum(1)
    return paths[scores > -np.inf], scores[scores > -np.inf]


def enumerate_paths(model, batch):
    """Every legal path, and its score: summed or maximised over all joint hidden states.

    The activations are those of tagging, which rounds each word's rows to 16 bits.
    """
    weights, a = weights_of(model), np.zeros((batch.n_tokens, model.width), np.float32)
    model.predictor.scorer.emissions(batch, None, a)
    a = a[:, : model.hidden]
    paths, scores = chain_scores(model, len(a), weights)
    states = np.array(list(itertools.product((0, 1), repeat=model.hidden)))
    joint = (scores + weights["label_bias"][0][paths].sum(1))[:, None]
    for t in range(len(a)):
        own = (a[t] + weights["V"][paths[:, t], : model.hidden]) @ states.T
        joint = (joint[:, :, None] + own[:, None]).reshape(len(paths), -1)
    return paths, joint.max(1) if model.settings.perceptron else logsumexp(joint, axis=1)


def loss(model, batch, weights, is_right, allowed=None):
    """The trainer's objective. `allowed` (tokens, K) says which labels go without the margin."""
    settings, a = model.settings, activations(model, batch, weights)
    paths, scores = chain_scores(model, len(a), weights)
    tokens = np.arange(len(a))
    scores = scores + emissions(model, a, weights)[tokens, paths].sum(1)
    margins = 0 if allowed is None else settings.margin * (~allowed[tokens, paths]).sum(1)
    total = np.max if settings.perceptron else logsumexp
    p = expit(a)
    covariance = np.cov(p.T, bias=True) * (1 - np.eye(model.hidden))
    penalty = settings.sparsity * p.sum()
    penalty += settings.decorrelation * len(a) / 2 * (covariance**2).sum()
    return total(scores + margins) - total(scores[is_right(paths)]) + penalty
