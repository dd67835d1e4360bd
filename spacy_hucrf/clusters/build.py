"""The clustering step: shards in, a folder of pseudo-labels and word features out."""

import shutil
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from ..base.errors import HucrfError
from ..base.outputs import atomic, check_replaceable
from ..base.registry import registered
from ..corpus.shards import Shards
from ..executor import Executor
from . import brown, cca, multisense, vectors
from .labels import INDEX, PseudoLabels, write_labels
from .lexicon import Lexicon
from .paths import PATHS, read_paths, write_paths
from .projection import Projection, cca_proj
from .senses import Clustering, Senses, Window
from .settings import METHODS, ClusterSettings
from .text import Text
from .words import VECTOR_WIDTH, write_words

# Every method is offered the single-sense CCA, since the words' features need it anyway.
# The others of METHODS are registered.
FITTERS: dict[str, Callable[[Text, Projection, ClusterSettings], Clustering]] = {
    "cca-multisense": multisense.fit,
    "cca": cca.fit,
    "brown": brown.fit,
    "vectors": vectors.fit,
}


def cluster(
    shards_path: Path,
    out: Path,
    method: str = "cca-multisense",
    settings: ClusterSettings | None = None,
    executor: Executor | None = None,
) -> PseudoLabels:
    """Cluster the shards into the folder `out`. The result does not depend on the executor."""
    if method not in METHODS:
        raise HucrfError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")
    settings = settings or ClusterSettings()
    if method == "vectors" and not settings.vectors:
        raise HucrfError("--method vectors needs --vectors, such as a folder from `hucrf embed`.")
    out = out.resolve()
    check_replaceable(out, INDEX, [PATHS])
    given_paths = read_paths(settings.paths) if settings.paths else None
    # One thread, because the order of a threaded sum would move some words between clusters.
    with atomic(out) as draft, threadpool_limits(1):
        text = open_text(shards_path, settings, executor or Executor(), draft / "scratch")
        if given_paths and given_paths.keys().isdisjoint(text.lexicon.words):
            raise HucrfError(
                f"{settings.paths} has no word of the text in {shards_path}. Give Brown clusters "
                "of the same language, or leave --paths out."
            )
        given = vectors.read_vectors(settings.vectors, text.lexicon) if settings.vectors else None
        projection = project_words(text, settings)
        clustering = (FITTERS.get(method) or registered(method))(text, projection, settings)
        write_labels(draft, text, clustering, method)
        paths = clustering.paths or given_paths
        write_words(draft, text, projection, paths, given, settings.seed)
        if paths:
            write_paths(draft / PATHS, text.lexicon, paths)
        shutil.rmtree(text.scratch)
    return PseudoLabels(out)


def open_text(path: Path, settings: ClusterSettings, executor: Executor, scratch: Path) -> Text:
    shards = Shards(path)
    lexicon = Lexicon.build(shards.words, shards.counts, settings.min_count, settings.max_words)
    if len(lexicon.words) < 2:
        raise HucrfError(
            f"Fewer than two words occur {settings.min_count} times in {path}, so there is nothing "
            "to cluster. Give more text, or lower --min-count."
        )
    return Text(shards, lexicon, executor, scratch)


def project_words(text: Text, settings: ClusterSettings) -> Projection:
    window = Window(settings.window, text.lexicon.context_of(settings.max_contexts))
    rank = max(settings.rank, VECTOR_WIDTH)
    return cca_proj(text, Senses.one_a_word(window), window, rank, settings.seed)
