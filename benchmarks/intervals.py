"""How far the scores can be trusted: how often an interval holds, and folds on templated text.

python benchmarks/intervals.py DATA_DIR [--only SECTION ...]
"""

import random
import statistics
from collections import defaultdict
from functools import partial

import numpy as np
from bench import CROSSNER, Bench, heading, row
from spacy.tokens import Doc

from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.learning.scores.tally import Tally
from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.tools import models
from spacy_hucrf.tools.judge.curve import LearningCurve, for_all_labels
from spacy_hucrf.tools.judge.folds import FOLDS, Folds

DRAWS = 10  # of labels, for each corpus
SAMPLES = 400  # of a test set, for each size
TEMPLATES, FILLINGS = 25, 6


def cross_validated(recipe: Recipe, labels: list[Doc], unseen: list[Doc], seed: int) -> dict:
    """The workflow's score and interval, and the real score of the model that it would ship."""
    folds = Folds(recipe, labels, FOLDS, seed)
    curve, held_out = LearningCurve(folds, (0.5, 1)), []  # only the last doubling counts
    for fold in folds:
        curve.add(fold)
        held_out += models.tagged(fold.nlp, fold.unseen)
    score = Tally(held_out, ENTS, len(folds)).score()._asdict()
    real = Tally(models.tagged(recipe.fit(labels), unseen), ENTS).score().value
    return for_all_labels(score, curve.result(), len(folds)) | {"real": real}


def summed_up(title: str, runs: list[dict]) -> None:
    value, low, high, real = (
        100 * statistics.mean(run[key] for run in runs) for key in ("value", "low", "high", "real")
    )
    held = sum(run["low"] <= run["real"] <= run["high"] for run in runs)
    row(title, *(f"{x:.1f}" for x in (value, (high - low) / 2, real)), f"{held} of {len(runs)}")


def on_a_draw(bench: Bench, name: str, seed: int) -> dict:
    """As many sentences of the test set as the training part has, and the rest to score on."""
    test, size = bench.docs(name, "test"), len(bench.docs(name, "train"))
    drawn = random.Random(seed).sample(test, len(test))
    recipe = Recipe.from_preset("ner", ENTS, "en", seed)
    return cross_validated(recipe, drawn[:size], drawn[size:], seed)


def folds(bench: Bench) -> None:
    heading("Labels", "Cross-validated", "Interval, ±", "On the rest", "The interval holds it")
    for name in CROSSNER:
        keys = [(name, seed) for seed in range(DRAWS)]
        summed_up(name, [bench.cached(["folds", k], partial(on_a_draw, bench, *k)) for k in keys])


def test_sets(bench: Bench) -> None:
    """One model's answers on a whole test set, sampled again and again."""
    heading("Test set", "Docs in a sample", "The interval holds the whole set's score")
    for name, train, sizes in (
        ("music", "music", (10, 30, 100)),
        ("conll2003", "conll2003:1000", (3, 10, 30)),
    ):
        nlp = Recipe.from_preset("ner", ENTS, "en").fit(bench.docs(train, "train"))
        examples, rng = models.tagged(nlp, bench.docs(name, "test")), random.Random(0)
        real = Tally(examples, ENTS).score().value
        for size in sizes:
            found = (Tally(rng.choices(examples, k=size), ENTS).score() for _ in range(SAMPLES))
            row(name, size, f"{np.mean([x.low <= real <= x.high for x in found]):.0%}")


def refilled(template: Doc, values: dict[str, list[list[str]]], rng: random.Random) -> Doc:
    words, tags = [], []
    for token in template:
        if token.ent_iob_ == "O":
            words.append(token.text)
            tags.append("O")
        elif token.ent_iob_ == "B":
            words += (value := rng.choice(values[token.ent_type_]))
            tags += [f"{'BI'[i > 0]}-{token.ent_type_}" for i in range(len(value))]
    return Doc(template.vocab, words, ents=tags)


def on_templates(bench: Bench, seed: int) -> dict:
    """Sentences of CrossNER as templates, each filled many times with its other names."""
    rng, values = random.Random(seed), defaultdict(list)
    docs = [doc for doc in bench.docs("politics", "dev") if doc.ents]
    for ent in (ent for doc in docs for ent in doc.ents):
        values[ent.label_].append([token.text for token in ent])
    rng.shuffle(short := [doc for doc in docs if len(doc) <= 30])
    labels, unseen = (
        [refilled(doc, values, rng) for doc in own for _ in range(FILLINGS)]
        for own in (short[:TEMPLATES], short[TEMPLATES:])
    )
    recipe = Recipe.from_preset("ner", ENTS, "en", seed)
    rng.shuffle(labels)
    cut = len(labels) // FOLDS
    careless = Tally(models.tagged(recipe.fit(labels[cut:]), labels[:cut]), ENTS).score().value
    return cross_validated(recipe, labels, unseen, seed) | {"careless": careless}


def templates(bench: Bench) -> None:
    runs = [bench.cached(["templates", x], partial(on_templates, bench, x)) for x in range(3)]
    heading("Labels", "Cross-validated", "Interval, ±", "On new templates", "The interval holds it")
    summed_up(f"{TEMPLATES} templates, {FILLINGS} times each", runs)
    careless = 100 * statistics.mean(run["careless"] for run in runs)
    print(f"\nA fifth that is held out at random scores {careless:.1f}.")


if __name__ == "__main__":
    Bench.main(__doc__, folds, test_sets, templates)
