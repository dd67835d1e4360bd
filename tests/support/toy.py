"""A toy language of trips, and pipelines trained on it in a fraction of a second."""

import numpy as np
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed

TEMPLATES = ["word[0]", "lower[-1,0,1]", "shape[0]", "suffix2[0]", "lower[-1]&lower[0]"]
TRAINER = {"rate_theta": 0.1, "margin": 3, "dropout": 0.1, "join": 0.2, "lowercase": 0}
TRAINER |= {"uppercase": 0, "word_dropout": 0}
PERCEPTRON = {"rate_theta": 0.05, "rate_V": 0.05}
VALUES = {
    "PER": ["Ann", "Bo Lind", "Cy", "Di van Dam"],
    "LOC": ["Oslo", "New York", "Rome", "San Jose"],
    "FOOD": ["eggs", "lemon juice", "tea", "rye bread"],
}
FRAMES = ["PER flew to LOC .", "we met PER in LOC", "buy FOOD FOOD now", "PER likes FOOD ."]
TAGS = {"flew": "VERB", "met": "VERB", "buy": "VERB", "likes": "VERB", "to": "ADP", "in": "ADP"}
TAGS |= {".": "PUNCT", "we": "PRON", "now": "X"}

TEXT = "Bo Lind flew to New York ."
ENTS = [("Bo Lind", "PER"), ("New York", "LOC")]
INTENTS = ["fly", "meet", "buy", "like"]
NESTED_TEXT = "Ann flew to New York United ."
SPANS = [("Ann", "PER"), ("New York United", "ORG"), ("New York", "LOC")]
POS = ["PROPN", "PROPN", "VERB", "ADP", "PROPN", "PROPN", "PUNCT"]


def references(vocab, n=40, seed=0, labels=tuple(VALUES)):
    """Annotated sentences. Entities whose label is not in `labels` are marked O."""
    rng = np.random.default_rng(seed)
    docs = []
    for i in range(n):
        words, ents, pos = [], [], []
        for slot in FRAMES[i % len(FRAMES)].split():
            own = str(rng.choice(VALUES[slot])).split() if slot in VALUES else [slot]
            words += own
            ents += [f"{'BI'[k > 0]}-{slot}" if slot in labels else "O" for k in range(len(own))]
            pos += [TAGS.get(slot, "NOUN" if slot == "FOOD" else "PROPN")] * len(own)
        docs.append(Doc(vocab, words, ents=ents, pos=pos, tags=[tag.lower() for tag in pos]))
    return docs


def requests(vocab, n=40, seed=0):
    """With an intent for each frame."""
    docs = references(vocab, n, seed)
    for i, doc in enumerate(docs):
        doc.cats = {INTENTS[i % len(FRAMES)]: 1.0}
    return docs


def nested(vocab, n=40, seed=0):
    """Half of the places are the name of a club, and then lie within an ORG."""
    docs = []
    for i, flat in enumerate(references(vocab, n, seed)):
        words, spans = (
            [token.text for token in flat],
            [(x.start, x.end, x.label_) for x in flat.ents],
        )
        if i % 8 < 2:
            start, end, _ = spans[-1]
            words.insert(end, "United")
            spans.append((start, end + 1, "ORG"))
        docs.append(doc := Doc(vocab, words))
        doc.spans["sc"] = [Span(doc, *span) for span in spans]
    return docs


def examples_of(nlp, docs=None):
    docs = references(nlp.vocab) if docs is None else docs
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def config(**settings):
    trainer = settings.pop("trainer", {})
    trainer = TRAINER | (PERCEPTRON if trainer.get("algorithm") == "perceptron" else {}) | trainer
    return {"templates": TEMPLATES, "hidden": 20, "trainer": trainer} | settings


def blank(initialize=None, lang="en", **settings):
    nlp = spacy.blank(lang)
    nlp.add_pipe("hucrf_tagger", config=config(**settings))
    nlp.config["initialize"]["components"]["hucrf_tagger"] = initialize or {}
    return nlp


def update(nlp, examples, epochs=8):
    """Returns each epoch's loss."""
    return [sum(nlp.update(examples).values()) for _ in range(epochs)]


def train(nlp, examples=None, epochs=8, seed=0):
    examples = examples or examples_of(nlp)
    nlp.config["training"]["seed"] = seed
    fix_random_seed(seed)
    nlp.initialize(lambda: examples)
    update(nlp, examples, epochs)
    return nlp


def copy_of(nlp, **settings):
    """A new pipeline with the same trained model, and other settings."""
    copy = blank(**settings)
    pipe(copy).from_bytes(pipe(nlp).to_bytes())
    return copy


def pipe(nlp):
    return nlp.get_pipe("hucrf_tagger")


def ents(doc):
    return [(span.text, span.label_) for span in doc.ents]


def spans(doc, key="sc"):
    return [(span.text, span.label_) for span in doc.spans[key]]


def with_intents(docs=requests, **settings):
    nlp = blank(intents=True, **settings)
    return train(nlp, examples_of(nlp, docs(nlp.vocab)), 12)


def with_layers(docs=nested, **settings):
    nlp = blank(target="spans", **settings)
    return train(nlp, examples_of(nlp, docs(nlp.vocab)), 15)


def readings(data, texts, n):
    """A saved model's n best readings of each text, with the logs of their probabilities."""
    nlp = blank()
    tagger = pipe(nlp).from_bytes(data)
    found = [reading for text in texts for reading in tagger.nbest(nlp.make_doc(text), n)]
    return [[" ".join(labels), round(float(np.log(p)), 3)] for labels, p in found]


def mutations(data, n):
    """Seeded copies of a file, in turn truncated and with one bit flipped."""
    rng = np.random.default_rng(0)
    for i, at in enumerate(rng.integers(len(data), size=n)):
        flipped = bytes([data[at] ^ 1 << int(rng.integers(8))])
        yield data[:at] + flipped + data[at + 1 :] if i % 2 else data[:at]
