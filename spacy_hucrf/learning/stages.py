"""From raw text to θ, in the stages that a config sets: tokenising, clustering, pre-training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..base import progress
from ..base.stamps import Stamps
from ..clusters.paths import PATHS
from ..clusters.settings import ClusterSettings
from ..corpus.known import Withheld
from ..corpus.language import Tokenizing
from ..corpus.shards import INDEX
from ..executor import open_executor
from ..model.features.templates import attributes_of
from ..pipeline.settings import COMPONENT
from .pretrain.config import read_tagger_config
from .pretrain.run import pretrain, pretrainable
from .sections import Section
from .teach.teachers import pipeline_folder


@dataclass(frozen=True)
class Stages:
    """`run` takes all three. The workflow takes them in two steps."""

    config: Path
    shards: Path
    clusters: Path
    theta: Path
    seed: int
    code: Path | None = None
    workers: int = 1
    scheduler: str = ""
    stamps: Stamps = Stamps()

    def run(self, sources: Sequence[Path], n_labels: int) -> None:
        self.tokenize(sources)
        self.cluster(n_labels)
        self.pretrain()

    def tokenize(
        self, sources: Sequence[Path], encoding: str = "utf-8", withheld: Withheld | None = None
    ) -> None:
        tokenizing = Tokenizing.of(self.config, code=self.code)

        def write() -> None:
            from ..corpus.tokenize import tokenize

            with open_executor(self.workers, self.scheduler) as executor:
                shards = tokenize(
                    sources,
                    self.shards,
                    tokenizing,
                    encoding=encoding,
                    withheld=withheld,
                    executor=executor,
                )
            progress.say(f"Wrote {shards.n_tokens:,} tokens to {self.shards}")

        values = tokenizing, encoding, withheld and withheld.fingerprint
        inputs = [*sources, tokenizing.code]
        self.stamps.run("tokenize", write, values=values, inputs=inputs, outputs=[self.shards])

    def cluster(self, n_labels: int, method: str = "cca-multisense", vectors: str = "") -> None:
        """vectors: a pipeline whose word vectors take the place of CCA's"""
        section = Section.read(self.config)
        settings = section.cluster(method, n_labels, seed=self.seed, vectors=vectors)
        read = attributes_of(read_tagger_config(self.config, COMPONENT).templates)
        if method != "brown" and any(name.startswith("brown") for name in read):
            brown = self.clusters.with_name("brown")  # for its bit paths
            own = ClusterSettings(brown_clusters=settings.brown_clusters, seed=self.seed)
            self._cluster(brown, "brown", own)
            settings = replace(settings, paths=brown / PATHS)
        self._cluster(self.clusters, method, settings)

    def _cluster(self, out: Path, method: str, settings: ClusterSettings) -> None:
        def write() -> None:
            from ..clusters.build import cluster

            with open_executor(self.workers, self.scheduler) as executor:
                labels = cluster(self.shards, out, method, settings, executor)
            progress.say(f"Wrote {labels.n_labels} {method} clusters to {out}")

        vectors = pipeline_folder(settings.vectors) if settings.vectors else None
        inputs = [self.shards / INDEX, vectors]  # the index holds the digests of the shards
        self.stamps.run(out.name, write, values=(method, settings), inputs=inputs, outputs=[out])

    def pretrain(self, **given: Any) -> None:
        """given: settings in place of the config's"""
        tagger = read_tagger_config(self.config, COMPONENT, self.code)
        settings = Section.read(self.config).pretrain(seed=self.seed, **given)

        def write() -> None:
            with open_executor(self.workers, self.scheduler) as executor:
                own = replace(settings, replicas=executor.workers) if self.scheduler else settings
                theta = pretrain(self.shards, self.clusters, self.theta, tagger, own, executor)
            progress.say(f"Wrote {len(theta.rows.keys):,} rows to {self.theta}")

        covered = list(map(str, pretrainable(tagger.templates, settings)))
        trainer = settings.for_trainer(tagger.trainer)
        values = covered, tagger.patterns, tagger.hidden, trainer, settings
        inputs = [self.clusters, self.code]
        self.stamps.run("pretrain", write, values=values, inputs=inputs, outputs=[self.theta])
