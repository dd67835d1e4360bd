"""The tasks that run on workers: counting features, and training one copy of the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base import storage
from ...base.registry import registered
from ...clusters.labels import PseudoLabels
from ...corpus.shards import Shards
from ...model.features.attributes import import_code
from ...model.files import dump_model, load_model
from ...model.hucrf import Hucrf
from .config import TaggerConfig
from .settings import PretrainSettings
from .text import Lesson, lessons


@dataclass(frozen=True)
class Task:
    """Visit some shards, starting from the model in `checkpoint`."""

    shards: Path
    clusters: Path
    checkpoint: Path
    tagger: TaggerConfig
    settings: PretrainSettings
    visits: list[int]
    number: int

    def load(self) -> Hucrf:
        import_code(self.tagger.code)
        model = load_model(*storage.read(self.checkpoint, "checkpoint", mmap=True))
        model.seed += self.number
        return model

    def lessons(self, model: Hucrf) -> Iterator[Lesson]:
        shards, labels = Shards(self.shards), PseudoLabels(self.clusters)
        rng = np.random.default_rng([self.settings.seed, self.number])
        for shard in self.visits:
            yield from lessons(shards, labels, shard, model.featurizer, self.settings, rng)


def count_features(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the features that training would meet, and how often."""
    model = task.load()
    expand = model.featurizer.extractor.expand
    keys = [expand(lesson.batch, lesson.tokens)[0] for lesson in task.lessons(model)]
    return np.unique(np.concatenate(keys), return_counts=True)


def train_replica(task: Task) -> tuple[Path, float, int]:
    """Returns the file of the trained copy, its summed loss, and the number of tokens."""
    model = task.load()
    loss, n_tokens = 0.0, 0
    for batch, tokens, bounds, labels in task.lessons(model):
        if task.settings.objective == "rbm":
            loss += registered("rbm")(model, batch, tokens, model.seed + n_tokens)
        else:
            gold = np.where(labels < 0, model.scheme.K, labels)[None]
            # AdaGrad's shrinking steps make an average needless here, and it doubles the traffic.
            power = 0 if model.settings.perceptron else -1
            loss += model.train(
                batch,
                tokens,
                bounds,
                [(gold, model.scheme.masks)],
                average_power=power,
                negligible=0.003,
            )
        n_tokens += len(tokens)
    path = task.checkpoint.with_name(f"replica-{task.number}.hucrf")
    storage.write(path, "checkpoint", *dump_model(model))
    return path, loss, n_tokens
