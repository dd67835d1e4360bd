"""Our side of the benchmarks: the workflow's steps, run in this process and cached.

By default every corpus shares one raw text, which is all of raw/ and the corpora's training text
(never dev or test), so that each kind of θ is pre-trained once.
"""

import dataclasses
import itertools
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import spacy
from bench import Bench, english, evaluate, target_of
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import fix_random_seed, load_config
from spacy.vectors import Vectors
from thinc.api import Adam

from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.paths import PATHS
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.labelled.report import label_counts
from spacy_hucrf.corpus.named import CORPORA
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import open_executor
from spacy_hucrf.learning.pretrain.config import TaggerConfig
from spacy_hucrf.learning.pretrain.run import pretrain, pretrainable
from spacy_hucrf.learning.recipe import epochs_for, schedule
from spacy_hucrf.learning.sections import SECTION, Section
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.pipeline.reader import create_reader
from spacy_hucrf.pipeline.tagger import HucrfTagger

CONFIGS = Path(__file__).parent.parent / "configs"
# name: (raw text, the corpora whose training text goes before it, a cap on all tokens or 0)
TEXTS = {
    "all": ("raw", ("conll2003", "ewt", "wnut17", "snips", "atis"), 0),
    "news": ("raw/news", ("conll2003",), 0),
    "news, 2M": ("raw/news", ("conll2003",), 2_000_000),
    "news, 7M": ("raw/news", ("conll2003",), 7_000_000),
    "small slice": ("raw/news", ("conll2003",), 1_000_000),
    "assistant": ("raw/open/assistant.txt.gz", ("snips",), 0),
}
SEEDS = (0, 1, 2)
NO_CLUSTER_FEATURES = ("-cluster", "-casing", "-vector")


@dataclasses.dataclass(frozen=True)
class System:
    """A preset config and what is changed in it. The defaults are the workflow's."""

    preset: str | None = None  # by default, the corpus's
    method: str | None = "cca-multisense"  # of clustering; None for no raw text
    objective: str | None = "clusters"  # of pre-training; None for no θ
    only: tuple[str, ...] = ()  # templates in place of the preset's
    templates: tuple[str, ...] = ()  # added to those
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)  # of the component
    trainer: dict[str, Any] = dataclasses.field(default_factory=dict)
    features_from: str | None = None  # the method whose clusters are features, if another
    text: str = "all"  # a key of TEXTS
    vectors: str | None = None  # a pipeline
    epochs: int | None = None
    clustering: dict[str, Any] = dataclasses.field(default_factory=dict)  # changes to the preset's
    theta_seed: int = 0  # of the clusters and of pre-training

    def config(self, name: str) -> Any:
        preset = self.preset or CORPORA[name.partition(":")[0]].preset
        return load_config(CONFIGS / f"{preset}.cfg", interpolate=True)

    def section(self, name: str) -> Section:
        return Section(self.config(name)[SECTION], CONFIGS)

    def component(self, name: str) -> dict[str, Any]:
        block = dict(self.config(name)["components"]["hucrf_tagger"])
        del block["factory"]
        return block | {
            "target": target_of(name),
            "templates": [*(self.only or block["templates"]), *self.templates],
            "trainer": block["trainer"] | self.trainer,
            **self.settings,
        }

    def key(self) -> dict[str, Any]:
        """What differs from the defaults, for the cache."""
        default = dataclasses.asdict(System())
        return {name: x for name, x in dataclasses.asdict(self).items() if x != default[name]}


def shards(bench: Bench, text: str) -> Path:
    path = bench.path("shards", text)
    if not path.exists():
        raw, corpora, cap = TEXTS[text]
        sources = [*(bench.corpus(name, "train") for name in corpora), bench.data / raw]
        with open_executor(bench.workers) as executor:
            tokenize(sources, path, "en", max_tokens=cap, executor=executor)
    return path


def clusters(bench: Bench, system: System, name: str = "conll2003", method: str = "") -> Path:
    """method: for the clusters that serve as features, if not the system's"""
    settings = ClusterSettings()
    if not method:
        n_labels = len(label_counts(bench.docs(name, "train"), target_of(name)))
        in_bio = 2 * n_labels + 1 if target_of(name) == "ents" else n_labels
        changes = system.clustering | {"seed": system.theta_seed}
        settings = system.section(name).cluster(system.method, in_bio, **changes)
        if system.features_from == "brown":  # θ may cover those features too
            paths = clusters(bench, system, name, "brown") / PATHS
            settings = dataclasses.replace(settings, paths=paths)
    method, text = method or system.method, system.text
    path = bench.path("clusters", method, settings, text)
    if not path.exists():
        with open_executor(bench.workers) as executor:
            cluster(shards(bench, text), path, method, settings, executor)
    return path


def theta(bench: Bench, system: System, name: str) -> Path:
    block, settings = (
        system.component(name),
        system.section(name).pretrain(objective=system.objective, seed=system.theta_seed),
    )
    tagger = TaggerConfig(
        pretrainable(parse_templates(block["templates"]), settings),
        block.get("patterns", {}),
        block.get("hidden", 64),
        block["trainer"],
    )
    labels = clusters(bench, system, name)
    trained = settings, settings.for_trainer(tagger.trainer)
    path = bench.path(
        "theta",
        labels.name,
        sorted(map(str, tagger.templates)),
        tagger.patterns,
        tagger.hidden,
        trained,
    )
    if not path.exists():
        with open_executor(bench.workers) as executor:
            text = shards(bench, system.text)
            pretrain(text, labels, path, tagger, settings, executor)
    return path


def start(bench: Bench, system: System, name: str) -> dict[str, Path]:
    """The arguments of `initialize`."""
    found = {"theta": theta(bench, system, name)} if system.method and system.objective else {}
    if system.features_from or (system.method and not found):
        found["clusters"] = clusters(bench, system, name, system.features_from or "")
    return found


def fit(
    update: Callable[[list[Example]], Any], examples: list[Example], epochs: int | None = None
) -> None:
    """The updates that the workflow's `spacy train` makes, without its evaluations."""

    def batches() -> Iterator[list[Example]]:
        while True:
            yield from minibatch_by_words(random.sample(examples, len(examples)), 3000)

    n_batches = sum(1 for _ in minibatch_by_words(examples, 3000))
    steps = schedule(epochs_for(sum(map(len, examples))) * n_batches)["max_steps"]
    steps = epochs * n_batches if epochs else steps
    for batch in itertools.islice(batches(), steps):
        update(batch)


@cache
def _vectors(pipeline: str | None) -> Vectors:
    return spacy.load(pipeline).vocab.vectors if pipeline else Vectors()


def train(
    bench: Bench,
    system: System,
    name: str,
    seed: int = 0,
    examples: list | None = None,
    **more: Any,
) -> HucrfTagger:
    """more: further arguments of `initialize`"""
    arguments = start(bench, system, name) | more
    fix_random_seed(seed)
    nlp = spacy.blank("en", vocab=english().vocab)
    retokenize = system.config(name)["corpora"]["train"]["retokenize"]
    examples = examples or list(create_reader(bench.corpus(name, "train"), retokenize)(nlp))
    tagger = nlp.add_pipe("hucrf_tagger", config=system.component(name))
    nlp.vocab.vectors = _vectors(system.vectors)
    tagger.initialize(lambda: examples, nlp=nlp, **arguments)
    update = partial(tagger.update, drop=0.1, sgd=Adam(0.001))  # both reach only an encoder
    fit(update, examples, system.epochs)
    return tagger


def scores(bench: Bench, system: System, name: str, seeds: tuple = SEEDS) -> list[dict[str, float]]:
    """Dev and test scores for each seed."""
    return [
        bench.cached(
            ["ours", name, system.key(), seed],
            lambda seed=seed: evaluate(bench, name, train(bench, system, name, seed).pipe),
        )
        for seed in seeds
    ]
