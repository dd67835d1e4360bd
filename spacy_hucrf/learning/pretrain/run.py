"""Pre-training (the paper's section 2.2), in rounds that mix the parameters of several copies."""

import dataclasses
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from ...base import progress, storage
from ...base.checks import whole
from ...base.contents import Contents, Schema, text
from ...base.errors import HucrfError
from ...base.inputs import refuse_if_given
from ...base.outputs import make_folder_for
from ...clusters.labels import PseudoLabels
from ...corpus.shards import Shards
from ...executor import Executor
from ...kernels._rows import Block, FrozenRows
from ...kernels._table import Table
from ...model.features.attributes import import_code
from ...model.features.featurizer import Featurizer
from ...model.features.templates import Template
from ...model.features.words import MIN_COUNT, WordTable
from ...model.files import MATRICES, Theta, declare_model, dump_model
from ...model.hucrf import Hucrf
from ...model.scheme import Scheme
from .config import TaggerConfig
from .replica import Task, count_features, train_replica
from .settings import PretrainSettings

COUNTED_SHARDS = 24  # the sample that chooses which features get a row
SHARDS_A_TASK = 2
MIN_TOKENS = 2_000_000  # a smaller corpus is repeated, up to MAX_EPOCHS times
MAX_EPOCHS = 8


def pretrainable(templates: list[Template], settings: PretrainSettings) -> list[Template]:
    """The templates that θ covers: those on spellings at fixed offsets, or all that raw text has.

    Clusters would give the pseudo-label away, and character n-grams or pairs of whole words would
    fill θ with rows that add little. Raw lines have no documents, and no attributes of tokens.
    """
    kinds = ["word", "lower", "shape", "prefix", "suffix"]
    everything = settings.templates == "all"
    if settings.objective != "rbm":  # whose visible units need exactly one value each
        kinds += ["regex:", "custom:", *["chars", "cluster", "brown", "casing"] * everything]
    return [
        template
        for template in templates
        if all(name.startswith(tuple(kinds)) and view.is_offset for name, view in template)
        and (everything or sum(name in ("word", "lower") for name, _ in template) < 2)
    ]


def _checkpoint(file: Contents) -> None:
    declare_model(file)
    if file.value("run", text, default="") and file.value("round", whole(0)):
        file.value("loss", lambda loss: isinstance(loss, float))


CHECKPOINT = Schema("checkpoint", _checkpoint)


def pretrain(
    shards: Path,
    clusters: Path,
    out: Path,
    tagger: TaggerConfig,
    settings: PretrainSettings,
    executor: Executor,
) -> Theta:
    """Train an HUCRF to predict the clusters, and save its θ to `out`.

    A run that was interrupted resumes from `out`.checkpoint if nothing has changed.
    """
    text, labels = Shards(shards), PseudoLabels(clusters)
    labels.check(text)
    words = WordTable.from_clusters(clusters)
    templates, patterns, hidden, trainer, _ = tagger
    import_code(tagger.code)
    covered = pretrainable(templates, settings)
    if not covered:
        raise HucrfError("No template can be pre-trained. Add one such as 'lower[0]'.")
    if out.is_dir():
        raise HucrfError(f"{out} is a folder. Name the θ file to write, such as theta.hucrf.")
    checkpoint = out.absolute().with_name(f"{out.name}.checkpoint") / "mixed.hucrf"
    model = Hucrf(
        Featurizer(covered, patterns, words),
        Scheme(map(str, range(labels.n_labels)), spans=False),
        hidden,
        settings.for_trainer(trainer),
        settings.seed,
    )
    task = partial(Task, text.path, labels.path, checkpoint, tagger, settings)
    rounds = _plan(text, settings)
    run = repr([dump_model(model)[0], dataclasses.asdict(settings), labels.stamp])

    refuse_if_given(checkpoint.parent)
    make_folder_for(out, checkpoint.parent)
    meta, arrays = _resume(checkpoint, run)
    if not meta:
        storage.write(checkpoint, "checkpoint", *dump_model(model))
        sample = np.random.default_rng(settings.seed).permutation(len(text))[:COUNTED_SHARDS]
        counted = executor.map(count_features, [task([int(i)], int(i)) for i in sample])
        _admit(model, progress.track(counted, "Counting features", len(sample)), settings)
        meta, arrays = dump_model(model)
        meta |= {"run": run, "round": 0}
        storage.write(checkpoint, "checkpoint", meta, arrays)
    del model
    remaining = range(meta["round"], len(rounds))
    for number in progress.track(remaining, "Pre-training", len(remaining)):
        first = number * settings.replicas
        tasks = [task(visits, first + i) for i, visits in enumerate(rounds[number])]
        paths, losses, sizes = zip(*executor.map(train_replica, tasks), strict=True)
        arrays = _mix(arrays, paths)
        meta |= {"round": number + 1, "loss": sum(losses) / max(sum(sizes), 1)}
        storage.write(checkpoint, "checkpoint", meta, arrays)
        for path in paths:
            path.unlink()
    progress.say(f"Loss a token in the last round: {meta['loss']:.3f}")
    rows = FrozenRows.quantise(arrays["theta/keys"], arrays["theta/values"])
    theta = Theta(covered, patterns, hidden, rows, words)
    theta.save(out)
    shutil.rmtree(checkpoint.parent)
    return theta


def _plan(text: Shards, settings: PretrainSettings) -> list[list[list[int]]]:
    """For each round, the shards that each copy of the model visits."""
    epochs = settings.epochs or min(MAX_EPOCHS, max(1, MIN_TOKENS // text.n_tokens))
    rng = np.random.default_rng(settings.seed)
    visits = [int(i) for _ in range(epochs) for i in rng.permutation(len(text))]
    replicas = min(settings.replicas, len(text))
    step = replicas * SHARDS_A_TASK
    rounds = [visits[start : start + step] for start in range(0, len(visits), step)]
    return [[own[i::replicas] for i in range(min(replicas, len(own)))] for own in rounds]


def _resume(checkpoint: Path, run: str) -> tuple[storage.Meta, storage.Arrays]:
    if checkpoint.exists():
        try:
            meta, arrays = CHECKPOINT.read(checkpoint)
        except HucrfError:
            progress.say(f"Cannot read {checkpoint}, so starting again")
            return {}, {}
        if meta.get("run") == run:
            progress.say(f"Resuming after round {meta['round']}")
            return meta, arrays
    return {}, {}


def _admit(
    model: Hucrf, counted: Iterable[tuple[np.ndarray, np.ndarray]], settings: PretrainSettings
) -> None:
    """Give the most frequent features a row each, and leave room for no others."""
    keys = np.zeros(0, np.uint64)
    counts: np.ndarray = np.zeros(0)
    for more_keys, more_counts in counted:
        keys, ids = np.unique(np.append(keys, more_keys), return_inverse=True)
        counts = np.bincount(ids, np.append(counts, more_counts))
    keys, counts = keys[counts >= MIN_COUNT], counts[counts >= MIN_COUNT]
    if len(keys) == 0:
        raise HucrfError("No token has a pseudo-label. Use more raw text, or a lower --min-count.")
    table = Table(keys[np.argsort(-counts, kind="stable")[: settings.max_rows]])
    values = np.zeros((table.size, model.width), np.float32)
    if settings.objective == "rbm":  # which has no V to tell its hidden units apart
        values[:, : model.hidden] = model.random().normal(0, 0.01, (len(values), model.hidden))
    model.parameters.table, model.parameters.theta = table, Block(values)


def _mix(start: storage.Arrays, paths: Iterable[Path]) -> storage.Arrays:
    """Average the copies, row by row in proportion to the squared gradient that each saw.

    So a rare feature that only one copy met keeps all that it learned there.
    """
    copies = [storage.read(path, "checkpoint", mmap=True)[1] for path in paths]
    mixed = dict(start)
    for name in MATRICES:
        values, squares = f"{name}/values", f"{name}/squares"
        gains = [copy[squares] - start[squares] + np.float32(1e-9) for copy in copies]
        total = sum(gains)
        mixed[values] = np.zeros_like(start[values])
        for copy, gain in zip(copies, gains, strict=True):
            mixed[values] += copy[values] * (gain / total)
        mixed[squares] = start[squares] + total
    return mixed
