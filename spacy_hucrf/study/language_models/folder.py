"""The folder that `hucrf embed` writes: a spaCy pipeline with vectors, and two files of ours."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import spacy
from spacy.language import Language
from spacy.vectors import Vectors

from ...base import storage
from ...base.checks import FLAG, one_of, whole
from ...base.contents import WEIGHTS, Contents, Schema
from ...base.errors import HucrfError
from ...base.outputs import atomic
from ...base.storage import section
from ...clusters.lexicon import FIRST_WORD, Lexicon, rows_of
from ...clusters.settings import EmbedSettings
from ...corpus.language import blank
from ...corpus.shards import Shards
from ...model.features.words import MIN_COUNT
from ...model.text.absent import takes_text
from ...model.text.tokenizer import SPACYS_BLOCK
from .blocks import BODY, Rows, padded
from .senses import SENSE_LAYERS

MODEL, WORD2VEC = "embedding.hucrf", "vectors.txt"
OTHER_FILES = {WORD2VEC, "config.cfg", "meta.json", "tokenizer", "vocab"}


_SENSE_WEIGHTS = {"none": (), "convolutional": ("filters", "merge"), "recursive": ("merge",)}


def _embedding(file: Contents) -> None:
    file.value("normalises", FLAG, default=False)
    width = file.value("settings.width", whole(1))
    file.array("vectors", "f4", FIRST_WORD + file.strings("strings"), width, within=WEIGHTS)
    for name in _SENSE_WEIGHTS[file.value("settings.senses", one_of(_SENSE_WEIGHTS))]:
        file.array(f"senses/{name}", "f4", 2 * width, width, within=WEIGHTS)


EMBEDDING = Schema("embedding", _embedding)


def with_vectors(lang: str, words: list[str], vectors: np.ndarray) -> Language:
    """A blank pipeline in which each word has its row of `vectors`."""
    absent = not takes_text(blank(lang))  # the vectors need no tokenizer
    nlp = spacy.blank(lang, config={"nlp": {"tokenizer": SPACYS_BLOCK}} if absent else {})
    keys = [nlp.vocab.strings.add(word) for word in words]  # Vectors alone would keep only hashes
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=vectors, keys=keys, name="vectors")
    return nlp


def write_folder(
    out: Path,
    shards: Shards,
    lexicon: Lexicon,
    words: Rows,
    senses: dict[str, Rows],
    settings: EmbedSettings,
    figures: dict[str, float],
) -> None:
    vectors = words.values[FIRST_WORD:]
    nlp = with_vectors(shards.lang, lexicon.words, vectors)
    # The lexicon spells every digit as 0. Each number that the text had shares that row.
    for i in np.flatnonzero((lexicon.row_of >= FIRST_WORD) & (shards.counts >= MIN_COUNT)).tolist():
        key = nlp.vocab.strings.add(shards.words[i])
        nlp.vocab.vectors.add(key, row=int(lexicon.row_of[i]) - FIRST_WORD)
    meta = {"settings": dataclasses.asdict(settings), "figures": figures, "normalises": True}
    arrays = {"strings": storage.pack_strings(lexicon.words), "vectors": words.values}
    arrays |= {f"senses/{name}": rows.values for name, rows in senses.items()}
    with atomic(out) as draft:
        nlp.to_disk(draft)
        storage.write(draft / MODEL, "embedding", meta, arrays)
        with (draft / WORD2VEC).open("w", encoding="utf-8", newline="\n") as file:
            file.write(f"{len(vectors)} {settings.width}\n")
            numbers = " %.5g" * settings.width + "\n"
            for word, vector in zip(lexicon.words, vectors.tolist(), strict=True):
                file.write("_".join(word.split()) + numbers % tuple(vector))


def occurrence_vectors(folder: str | Path, sentences: Iterable[Sequence[str]]) -> list[np.ndarray]:
    """For each list of words, an array with each word's vector after the sense layer."""
    sentences = list(sentences)
    if any(isinstance(words, str) or not all(words) for words in sentences):
        raise HucrfError('Pass a list of sentences, each a list of words: [["Hi", "Ann"]].')
    meta, arrays = EMBEDDING.read(Path(folder) / MODEL)
    settings = meta["settings"]
    layer = SENSE_LAYERS[settings["senses"]](settings["width"], np.random.default_rng(0))
    layer.weights = {name: Rows(values) for name, values in section(arrays, "senses").items()}
    tokens = (word for words in sentences for word in (*words, ""))
    known = storage.unpack_strings(arrays["strings"])
    block = padded(rows_of(known, tokens, meta.get("normalises", False)))
    vectors = layer(arrays["vectors"][block], block)[0][BODY]
    ends = np.cumsum([len(words) + 1 for words in sentences], dtype=int)
    return [own[:-1] for own in np.split(vectors, ends)[:-1]]
