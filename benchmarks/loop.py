"""Choosing and checking labels: `hucrf suggest`, `hucrf audit`, and scores from plain text.

python benchmarks/loop.py DATA_DIR [--only SECTION ...]
"""

import json
import random
import string
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import ours
from bench import Bench, dev_test, heading, row
from sklearn.metrics import average_precision_score
from spacy.lang.zh import Segmenter, create_chinese_tokenizer
from spacy.tokens import Doc

from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.corpus.named import CORPORA
from spacy_hucrf.corpus.raw import Record, read_lines
from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.learning.scores.tally import Tally
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.model.predictor import USUAL_TEMPERATURES
from spacy_hucrf.model.targets import ENTS, POS
from spacy_hucrf.tools import models
from spacy_hucrf.tools.bulk.tagging import Tagging
from spacy_hucrf.tools.judge.folds import FOLDS, pieces_for
from spacy_hucrf.tools.labelling.audit import repeated_folds, tagged_copies
from spacy_hucrf.tools.labelling.suggest import suggest

SEEDS = (0, 1, 2)
SUBWORDS = "hf:google-bert/bert-base-cased"
# corpus: (the raw text of its θ, the words that random labelling gets)
SIMULATED = {"conll2003": ("news", 14_500), "snips": ("assistant", 6300)}
SHARE, FIRST, ROUNDS = 0.55, 0.1, 6  # of those words: in all, and drawn at random to start with


def hucrf(*arguments: object) -> None:
    command = [sys.executable, "-m", "spacy", "hucrf", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def theta(bench: Bench, name: str) -> Path:
    return ours.theta(bench, ours.System(text=SIMULATED[name][0]), name)


def f1(nlp, docs: list[Doc]) -> float:
    return 100 * Tally(models.tagged(nlp, docs), ENTS).score().value


def lone_sentences(docs: list[Doc]) -> list[Doc]:
    return [sentence.as_doc() for doc in docs for sentence in given_sentences(doc)]


# Suggestions


def junk(rng: random.Random, pool: list[Doc]) -> Doc:
    """A copy, a copy with one word changed, or a line that is not prose. Junk has no entities."""
    source, kind = rng.choice(pool), rng.randrange(6)
    if kind < 2:
        words = [token.text for token in source]
        outside = [token.i for token in source if not token.ent_type]
        if kind and outside:
            words[rng.choice(outside)] = rng.choice(["the", "a", "this", ","])
        columns = ["ENT_IOB", "ENT_TYPE"]
        return Doc(source.vocab, words).from_array(columns, source.to_array(columns))

    def word(alphabet: str, longest: int) -> str:
        return "".join(rng.choices(alphabet, k=rng.randint(2, longest)))

    makers = [
        lambda: word(string.ascii_lowercase, 9).title(),
        lambda: word(string.ascii_letters + string.digits + "+/=", 20),
        lambda: rng.choice(["|", word(string.digits, 5), word(string.ascii_uppercase, 4)]),
        lambda: word("ÃÂ¢€™©¤\ufffdabcXYZ", 8),
    ]
    words = [makers[kind - 2]() for _ in range(rng.randint(4, 20))]
    return Doc(source.vocab, words, ents=["O"] * len(words))


def simulate(bench: Bench, name: str, chosen: bool, dirty: bool, share: float, seed: int) -> dict:
    """Label `share` of the budget from the training part, which stands in for a person."""
    rng, budget = random.Random(seed), SIMULATED[name][1]
    pool = lone_sentences(bench.docs(name, "train"))
    if dirty:
        pool += [junk(rng, pool) for _ in range(len(pool) // 9)]
    rng.shuffle(pool)
    recipe = Recipe.from_preset(CORPORA[name].preset, ENTS, "en", seed, theta=theta(bench, name))
    records = [
        Record(doc.text, {"i": i}, unannotated(doc).to_bytes()) for i, doc in enumerate(pool)
    ]
    labelled: list[Doc] = []

    def label(docs, until: float) -> None:
        for doc in docs:
            if sum(map(len, labelled)) + len(doc) <= until:
                labelled.append(doc)

    label(pool[:3000], (FIRST if chosen else share) * budget)
    for until in np.linspace(FIRST, share, ROUNDS + 1)[1:] * budget if chosen else ():
        nlp = recipe.fit(labelled)
        tagger = nlp.get_pipe("hucrf_tagger")
        tagger.crf.temperatures = USUAL_TEMPERATURES
        with tempfile.TemporaryDirectory() as folder:
            nlp.to_disk(folder)
            found = suggest(Tagging(folder, confidence=True), records, 300, labelled)
        label((pool[each.fields["meta"]["i"]] for each in found), until)
    nlp = recipe.fit(labelled)
    scores = {part: f1(nlp, bench.docs(name, part)) for part in ("dev", "test")}
    return scores | {"words": sum(map(len, labelled))}


def suggestions(bench: Bench) -> None:
    heading(
        "F1, dev / test", "Random, all the words", f"Random, {SHARE:.0%}", f"Chosen, {SHARE:.0%}"
    )
    for name in SIMULATED:
        for dirty in (False, True):
            cells = [
                [
                    bench.cached(["suggest", *key], partial(simulate, bench, *key))
                    for key in ((name, chosen, dirty, share, x) for x in SEEDS)
                ]
                for chosen, share in ((False, 1.0), (False, SHARE), (True, SHARE))
            ]
            row(name + ", a tenth junk and copies" * dirty, *map(dev_test, cells))


def random_strings(bench: Bench) -> None:
    """Pools of which 7% is random, for a model of 1,000 sentences."""
    alphabets = {
        "Printable": string.ascii_letters + string.digits + string.punctuation,
        "Letters": string.ascii_letters,
        "Hexadecimal": "0123456789abcdef",
    }
    heading("Random strings in the first 100", *alphabets)
    for name in SIMULATED:
        texts = [doc.text for doc in lone_sentences(bench.docs(name, "dev"))]
        recipe = Recipe.from_preset(CORPORA[name].preset, ENTS, "en")
        with tempfile.TemporaryDirectory() as folder:
            recipe.fit(bench.docs(f"{name}:1000", "train")).to_disk(folder)
            tagging = Tagging(folder, confidence=True)
            row(name, *(random_among_first(tagging, texts, x) for x in alphabets.values()))


def random_among_first(tagging: Tagging, texts: list[str], alphabet: str) -> int:
    rng = random.Random(0)
    records = [Record(text, {"random": False}) for text in texts]
    for _ in range(len(texts) * 7 // 93):
        lengths = [rng.randint(4, 9) for _ in range(rng.randint(2, 6))]
        text = " ".join("".join(rng.choices(alphabet, k=length)) for length in lengths)
        records.append(Record(text, {"random": True}))
    rng.shuffle(records)
    return sum(found.fields["meta"]["random"] for found in suggest(tagging, records, 100))


def suggestion_speed(bench: Bench) -> None:
    """Whole processes, on 1M words of news."""
    recipe = Recipe.from_preset("ner", ENTS, "en", theta=theta(bench, "conll2003"))
    lines = read_lines(next((bench.data / "raw/news").glob("reuters_fin*")), "utf-8")
    with tempfile.TemporaryDirectory() as temporary:
        folder, size = Path(temporary), 0
        model, text, labels = (
            folder / "model",
            folder / "text.txt",
            bench.corpus("conll2003:1000", "train"),
        )
        recipe.fit(bench.docs("conll2003:1000", "train")).to_disk(model)
        with text.open("w", encoding="utf-8") as file:
            while size < 1_000_000:
                print(line := next(lines), file=file)
                size += len(line.split())
        seconds = {}
        for verb, flags in {"tag": [], "suggest": ["--n", 500, "--labelled", labels]}.items():
            start = time.perf_counter()
            hucrf(verb, model, text, folder / "out.jsonl", *flags)
            seconds[verb] = time.perf_counter() - start
    heading("1M words", "tag, s", "suggest, s", "Ratio")
    row("", *(f"{x:.1f}" for x in (*seconds.values(), seconds["suggest"] / seconds["tag"])))


# Audits


def audited(docs: list[Doc], *flags: object) -> np.ndarray:
    """Each sentence's place in the command's list."""
    with tempfile.TemporaryDirectory() as folder:
        data, out, first_lines = Path(folder, "data.conll"), Path(folder, "out.jsonl"), []
        lines: list[str] = []
        for doc in docs:
            lines += ["-DOCSTART-\tO", ""] * (
                len(given_sentences(doc)) > 1 or bool(lines[:1] and "START" in lines[0])
            )
            for sentence in given_sentences(doc):
                first_lines.append(len(lines) + 1)
                lines += [
                    f"{t.text}\t{t.ent_iob_}-{t.ent_type_}".removesuffix("-") for t in sentence
                ]
                lines.append("")
        data.write_text("\n".join(lines), "utf-8")
        hucrf("audit", data, out, *flags)
        places = {json.loads(line)["line"]: at for at, line in enumerate(out.open())}
    return np.array([places[line] for line in first_lines])


def by_cleanlab(recipe: Recipe, docs: list[Doc], extra: list[Doc]) -> np.ndarray:
    """Its scores, lowest first, from the probabilities of the very folds that the audit trains."""
    from cleanlab.token_classification.rank import get_label_quality_scores

    cut = [piece.doc for piece in pieces_for(docs, FOLDS)]
    found = {}
    for fold in chain.from_iterable(repeated_folds(recipe, cut, FOLDS, 3, extra)):
        scheme, own = fold.tagger.states.scheme, [cut[i] for i in fold.held_out]
        classes = np.eye(len(scheme.labels) + 1)[scheme.label_of + 1]
        for i, (_, prediction) in zip(fold.held_out, tagged_copies(fold, own), strict=True):
            found.setdefault(i, []).append(prediction.marginals() @ classes)
    numbers = {label: i for i, label in enumerate(["", *scheme.labels])}
    for i, doc in enumerate(cut):  # as the audit does, take the model that likes a label best
        tokens, rounds = np.arange(len(doc)), np.array(found[i])
        given = rounds[:, tokens, [numbers[token.ent_type_] for token in doc]]
        found[i] = rounds[given.argmax(axis=0), tokens]
    spans = [(i, span) for i, doc in enumerate(cut) for span in given_sentences(doc)]
    labels = [[numbers[token.ent_type_] for token in span] for _, span in spans]
    return get_label_quality_scores(labels, [found[i][s.start : s.end] for i, s in spans])[0]


def _labels(docs: list[Doc]) -> list[list[tuple[str, str]]]:
    return [
        [(t.ent_iob_, t.ent_type_) for t in span] for doc in docs for span in given_sentences(doc)
    ]


def against_conllpp(bench: Bench, with_theta: bool, subwords: bool, also: bool) -> dict:
    docs = bench.docs("conll2003", "test")
    corrected = read_labelled(bench.data / "conllpp/test.txt", "ents").docs
    wrong = [a != b for a, b in zip(_labels(docs), _labels(corrected), strict=True)]
    given = {"theta": with_theta and theta(bench, "conll2003"), "subwords": subwords and SUBWORDS}
    flags = given | {"also": also and bench.corpus("conll2003", "train")}
    places = audited(docs, *(word for key, x in flags.items() if x for word in (f"--{key}", x)))
    extra = bench.docs("conll2003", "train") if also else []
    quality = by_cleanlab(Recipe.from_preset("ner", ENTS, "en", **given), docs, extra)
    return {
        "ours": average_precision_score(wrong, -places),
        "cleanlab": average_precision_score(wrong, -quality),
        "corrected": sum(wrong),
    }


def corrections(bench: Bench) -> None:
    heading("Average precision on conllpp", "hucrf audit", "cleanlab")
    rows = {
        "The test file alone": (False, False, False),
        "With --theta and --subwords": (True, True, False),
        "And --also the training part": (True, True, True),
    }
    for title, key in rows.items():
        found = bench.cached(["conllpp", key], partial(against_conllpp, bench, *key))
        row(title, f"{found['ours']:.3f}", f"{found['cleanlab']:.3f}")


def with_removals(bench: Bench, with_theta: bool, seed: int) -> float:
    """The share of the emptied sentences that the first tenth of the list holds."""
    rng = random.Random(seed)
    docs = rng.sample(lone_sentences(bench.docs("conll2003", "train")), 1000)
    emptied = rng.sample([i for i, doc in enumerate(docs) if doc.ents], 50)
    for i in emptied:
        docs[i].set_ents([])
    places = audited(docs, *(["--theta", theta(bench, "conll2003")] if with_theta else []))
    return float(np.mean(places[emptied] < 100))


def removals(bench: Bench) -> None:
    heading("Emptied sentences in the first tenth", *(f"Seed {seed}" for seed in SEEDS))
    for with_theta in (False, True):
        keys = ((with_theta, seed) for seed in SEEDS)
        found = (bench.cached(["removals", k], partial(with_removals, bench, *k)) for k in keys)
        row("With θ" if with_theta else "Alone", *(f"{x:.0%}" for x in found))


# Plain text


def from_plain_text(bench: Bench, name: str) -> list[float]:
    if name == "conll2003":
        recipe = Recipe.from_preset("ner", ENTS, "en", theta=theta(bench, name))
        target, train, test = ENTS, bench.docs(name, "train"), bench.docs(name, "test")
    else:  # UD's dev part stands in for a training part
        target, recipe = POS, Recipe.from_preset("pos", POS, "zh")
        files = (next((bench.data / name).glob(f"*{part}.conllu")) for part in ("dev", "test"))
        train, test = (read_labelled(path, target, "zh").docs for path in files)
    nlp = recipe.fit(train)
    if nlp.lang == "zh":  # as the workflow chooses for these labels
        nlp.tokenizer = create_chinese_tokenizer(Segmenter.jieba)(nlp)
    gold, plain = (models.tagged(nlp, test, gold_tokens) for gold_tokens in (True, False))
    by_spacy = target.scores(plain)[target.score]
    return [Tally(gold, target).score().value, Tally(plain, target).score().value, by_spacy]


def plain_text(bench: Bench) -> None:
    heading("Change from gold tokens, on test", "By offsets", "As spaCy aligns it")
    for name in ("conll2003", "ud_zh"):
        gold, *plain = bench.cached(["plain text", name], partial(from_plain_text, bench, name))
        row(name, *(f"{100 * (x - gold):+.1f}" for x in plain))


if __name__ == "__main__":
    Bench.main(
        __doc__,
        suggestions,
        random_strings,
        suggestion_speed,
        corrections,
        removals,
        plain_text,
    )
