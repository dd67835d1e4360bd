"""Brown clusters: a tree of word classes, merged by the mutual information of adjacent classes."""

import heapq
from collections import defaultdict

import numpy as np

from ..base import progress
from ._brown import Merger
from .lexicon import FIRST_WORD
from .paths import read_paths
from .projection import Projection
from .senses import Clustering, Senses, Window
from .settings import ClusterSettings
from .text import Text

_WORDS_A_CALL = 200


def fit(text: Text, projection: Projection, settings: ClusterSettings) -> Clustering:
    words = text.lexicon.words
    if settings.paths is None:
        leaves = max(settings.brown_clusters, settings.n_clusters)
        paths, priority = _tree(words, merge_words(text, leaves), leaves)
    else:
        paths = read_paths(settings.paths)
        priority = _weights(words, text.lexicon.counts[FIRST_WORD:], paths)
    label_of = _cut({paths[word] for word in words if word in paths}, priority, settings.n_clusters)
    labels = [label_of[paths[word]] if word in paths else -1 for word in words]
    cluster_of = np.array([-1] * FIRST_WORD + labels, np.int32)
    return Clustering(Senses.one_a_word(projection.window), cluster_of, paths)


def merge_words(text: Text, k: int) -> np.ndarray:
    """[words - 1, 2]: the merges in order, each as a row of the class kept and one of the other."""
    n_rows, n_words = len(text.lexicon), len(text.lexicon.words)
    window = Window(1, np.arange(n_rows, dtype=np.int32))
    bigrams = text.count(Senses.one_a_word(window), window)
    merges = np.empty((max(n_words - 1, 0), 2), np.int32)
    indptr, indices, data = (
        array.astype(np.int64) for array in (bigrams.indptr, bigrams.indices, bigrams.data)
    )
    merger = Merger(indptr, indices, data, FIRST_WORD, min(k, n_words), merges)
    starts = range(FIRST_WORD, n_rows, _WORDS_A_CALL)
    for start in progress.track(starts, "Merging words", len(starts)):
        merger.add(start, min(start + _WORDS_A_CALL, n_rows))
    merger.finish()
    return merges


def _tree(
    words: list[str], merges: np.ndarray, leaves: int
) -> tuple[dict[str, str], dict[str, float]]:
    """Undo the merges, last first. Return each word's path, and how late each node was made."""
    path_of = {int(merges[-1, 0]) if len(merges) else FIRST_WORD: ""}
    lateness: dict[str, float] = {}
    for undone, (kept, gone) in enumerate(merges[::-1].tolist()):
        path_of[gone] = node = path_of[kept]
        if undone < leaves - 1:
            lateness[node] = -undone
            path_of[kept], path_of[gone] = node + "0", node + "1"
    return {word: path_of[row] or "0" for row, word in enumerate(words, FIRST_WORD)}, lateness


def _weights(words: list[str], counts: np.ndarray, paths: dict[str, str]) -> dict[str, float]:
    """A `paths` file lacks the order of the merges, so its heaviest nodes are split first."""
    weights: dict[str, float] = defaultdict(float)
    for word, weight in zip(words, np.sqrt(counts).tolist(), strict=True):
        path = paths.get(word, "")
        for bits in range(len(path)):
            weights[path[:bits]] += weight
    return weights


def _cut(leaves: set[str], priority: dict[str, float], k: int) -> dict[str, int]:
    """Each leaf's group, once nodes have been split by priority until there are `k` groups."""

    def entry(node: str, below: list[str]) -> tuple[float, str, list[str]]:
        return -priority.get(node, 0) if len(below) > 1 else np.inf, node, below

    groups = [entry("", sorted(leaves))]
    while len(groups) < k and len(groups[0][2]) > 1:
        _, node, below = heapq.heappop(groups)
        ones = [leaf for leaf in below if leaf.startswith(node + "1")]
        zeros = [leaf for leaf in below if not leaf.startswith(node + "1")]
        for bit, half in (("0", zeros), ("1", ones)):
            if half:
                heapq.heappush(groups, entry(node + bit, half))
    ordered = sorted(below for _, _, below in groups)
    return {leaf: label for label, below in enumerate(ordered) for leaf in below}
