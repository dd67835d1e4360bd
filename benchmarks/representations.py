"""The language models, and the four questions of Gouws (2012) on CoNLL-2003 NER and chunking.

python benchmarks/representations.py DATA_DIR [--only SECTION ...]
"""

import dataclasses
from pathlib import Path

import ours
from bench import Bench, change, dev_test, heading, row
from ours import System

from spacy_hucrf.base import storage
from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.clusters.settings import EmbedSettings
from spacy_hucrf.clusters.words import WORDS
from spacy_hucrf.study.language_models.embed import embed
from spacy_hucrf.study.language_models.folder import with_vectors

TASKS = ("conll2003", "conll2003-chunks")
EPOCHS = 4
SLICE = {"max_tokens": 2_000_000, "max_words": 10_000, "epochs": 1}
VECTORS = {"Collobert and Weston": "cw", "HLBL": "hlbl", "CCA": "cca"}
# The 25 templates on spellings, without raw text.
BASELINE = System(method=None, only=("base.v1",), epochs=EPOCHS)
BROWN = tuple(f"brown{bits}[-2,-1,0,1,2]" for bits in (4, 6, 10, 20))


def language_model(bench: Bench, settings: EmbedSettings) -> tuple[Path, dict[str, float]]:
    key = ["embed", dataclasses.asdict(settings)]
    path = bench.path("vectors", *key)
    return path, bench.cached(key, lambda: embed(ours.shards(bench, "all"), path, settings))


def vectors(bench: Bench, name: str) -> tuple[str, int]:
    """A pipeline with one set of vectors, and their width."""
    if name != "cca":
        return str(language_model(bench, EmbedSettings(name))[0]), EmbedSettings.width
    path = bench.path("vectors", name)
    words = storage.read(ours.clusters(bench, System()) / WORDS, "words")[1]
    if not path.exists():
        n = EmbedSettings.max_words
        nlp = with_vectors("en", storage.unpack_strings(words["strings"])[:n], words["vectors"][:n])
        with atomic(path) as draft:
            nlp.to_disk(draft)
    return str(path), words["vectors"].shape[1]


def perplexity(bench: Bench) -> None:
    heading("On a slice", "perplexity", "unigram", "mean depth", "words/s")
    for changes in (
        {"model": "lbl"},
        {"tree": "random"},
        {"tree": "rebuilt"},
        {"tree": "balanced"},
        {"senses": "convolutional"},
        {"senses": "recursive"},
    ):
        figures = language_model(bench, EmbedSettings(**SLICE, **changes))[1]
        keys = "perplexity", "unigram_perplexity", "mean_depth"
        cells = [f"{figures[key]:.1f}" if key in figures else "" for key in keys]
        row(*changes.values(), *cells, f"{figures['words_a_second']:,.0f}")


def passes(bench: Bench) -> None:
    heading("One pass over all the text", "seconds", "words/s", "held out")
    for model in ("cw", "hlbl"):
        figures = language_model(bench, EmbedSettings(model))[1]
        seconds, speed = figures.pop("seconds"), figures.pop("words_a_second")
        quality = ", ".join(f"{key} {value:.4g}" for key, value in figures.items())
        row(model, f"{seconds:.0f}", f"{speed:,.0f}", quality)


def table(bench: Bench, title: str, systems: dict[str, System], tasks: tuple = TASKS) -> None:
    heading(f"{title}, dev / test", *tasks)
    for label, system in systems.items():
        row(label, *(dev_test(ours.scores(bench, system, name)) for name in tasks))


def baseline(**changes: object) -> System:
    return dataclasses.replace(BASELINE, **changes)


def with_features(bench: Bench, name: str, **changes: object) -> System:
    templates = ("pipeline_vector[-2,-1,0,1,2]",)
    return baseline(templates=templates, vectors=vectors(bench, name)[0], **changes)


def tunable(width: int, window: int) -> dict[str, object]:
    return {"@architectures": "spacy_hucrf.TunableVectors.v1", "width": width, "window": window}


def features(bench: Bench) -> None:
    systems = {
        "Baseline": BASELINE,
        "Brown": baseline(features_from="brown", templates=BROWN),
        **{label: with_features(bench, name) for label, name in VECTORS.items()},
    }
    table(bench, "As features", systems)


def joint(bench: Bench) -> None:
    systems = {}
    for label, name in VECTORS.items():
        path, width = vectors(bench, name)
        for way in ("disjoint", "joint"):
            settings = {"encoder": tunable(width, 2), "update_encoder": way == "joint"}
            systems[f"{label}, {way}"] = baseline(vectors=path, settings=settings)
    table(bench, "Through an encoder", systems)


def penalties(bench: Bench) -> None:
    trainers = [{}, *({name: x} for name in ("sparsity", "decorrelation") for x in (0.001, 0.01))]
    systems = {str(x or "none"): with_features(bench, "cca", trainer=x) for x in trainers}
    table(bench, "With CCA's vectors, a penalty of", systems)


def outputs(bench: Bench) -> None:
    path, width = vectors(bench, "hlbl")
    layer = {"width": width, "window_size": 1, "maxout_pieces": 2, "depth": 2}
    convolution = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": tunable(width, 0),
        "encode": {"@architectures": "spacy.MaxoutWindowEncoder.v2", **layer},
    }
    systems = {
        f"{output}, {under}": baseline(vectors=path, settings=settings, trainer=trainer)
        for under, settings in (
            ("window", {"encoder": tunable(width, 2), "update_encoder": True}),
            ("convolution", {"encoder": convolution}),
        )
        for output, trainer in (("transitions", {}), ("independent", {"transitions": False}))
    }
    table(bench, "Over HLBL's vectors", systems)


def defaults(bench: Bench) -> None:
    """Whether the language models' vectors improve the default tagger."""
    default = ours.scores(bench, System(), TASKS[0])
    heading("Beside CCA's vectors", "Change, dev / test")
    for name in ("cw", "hlbl"):
        system = System(vectors=vectors(bench, name)[0])
        row(name, change(ours.scores(bench, system, TASKS[0]), default))


if __name__ == "__main__":
    Bench.main(__doc__, perplexity, passes, features, joint, penalties, outputs, defaults)
