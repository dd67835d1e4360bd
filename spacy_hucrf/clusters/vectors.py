"""Clusters of word vectors that were learned elsewhere, as by `hucrf embed`."""

from typing import Any

import numpy as np
from spacy import util

from ..base.errors import HucrfError
from ..model.features.vectors import on_cpu, vector_keys
from ..model.spelling import decompose
from .kmeans import kmeans
from .lexicon import FIRST_WORD, Lexicon
from .projection import Projection
from .senses import Clustering, Senses
from .settings import ClusterSettings
from .text import Text


def read_vectors(pipeline: str, lexicon: Lexicon) -> np.ndarray:
    """[rows, width]: each word's vector in a spaCy pipeline, as spelled or in lower case, or 0."""
    cure = "Give a folder from `hucrf embed` or `spacy init vectors`, or a pipeline's name."
    try:
        vocab: Any = util.load_model(pipeline).vocab
    except (OSError, ValueError, EOFError) as error:
        raise HucrfError(f"Cannot load --vectors {pipeline}. {cure}\n{error}") from None
    vectors, keys = vocab.vectors, vector_keys(vocab, lexicon.words)
    found = np.zeros((len(lexicon), vectors.shape[1]), np.float32)
    if vectors.mode != "default":
        found[FIRST_WORD:] = on_cpu(vectors.get_batch(keys))
    elif vectors.size:
        rows = np.full(len(lexicon.words), -1)
        for respell in (str, str.lower, decompose):
            rows = np.where(rows >= 0, rows, vectors.find(keys=map(respell, keys)))
        found[FIRST_WORD:] = on_cpu(vectors.data)[rows] * (rows >= 0)[:, None]
    if not found.any() or not np.isfinite(found).all():
        raise HucrfError(f"--vectors {pipeline} has no usable vectors for these words. {cure}")
    return found


def fit(text: Text, projection: Projection, settings: ClusterSettings) -> Clustering:
    """k-means on `--vectors`. A word without one gets no label."""
    vectors = read_vectors(settings.vectors, text.lexicon)
    counts = projection.counts * vectors.any(axis=1)
    cluster_of = kmeans(vectors, counts, settings.n_clusters, settings.seed)
    return Clustering(Senses.one_a_word(projection.window), cluster_of)
