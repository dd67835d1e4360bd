"""The labelled data of a run, as DocBins in one folder."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, Span

from ...base import progress
from ...base.errors import HucrfError, advising
from ...base.folders import files_in
from ...base.outputs import atomic
from ...corpus import starter
from ...corpus.copies import group_copies
from ...corpus.known import Withheld
from ...corpus.labelled import Labelled, files_read, read_labelled, split_docs, write_docs
from ...corpus.labelled.places import Place
from ...corpus.labelled.read import AUTO
from ...corpus.labelled.report import label_counts
from ...corpus.labelled.split import pieces
from ...corpus.named import CORPORA, PARTS, load_named
from ...corpus.raw import read_docs, read_documents
from ...corpus.rules import read_rules
from ...corpus.sentences import sentences
from ...model.features.token_attributes import read_given, unannotated
from ...model.intents import intent_counts
from ...model.scheme import check_size
from ...model.spelling import normalise
from ...model.targets import SCORED_LABELS, Target
from ...tools.judge.folds import can_fold, pieces_for
from ...tools.judge.unseen import Unseen, unseen
from ..settings import SUMMARY, Settings, Summary
from ..variables import MINE, STARTER
from .cautions import cautions, overlaps, unruled

DOWNLOADS = Path("assets")
FEW_TOKENS = 50_000  # labelled ones, under which the defaults are those for few labels
_TEMPLATED = 3  # times as many tokens as are distinct, from which text counts as templated
_LETTERS_A_TOKEN = 5
_DWARFED = 100  # times as much raw text, beside which the labelled text adds nothing to θ
_PLACES = "places.json"


def sources(s: Settings) -> list[Path]:
    """The user's files that `prepare` reads. Downloads are pinned, so they do not count."""
    if s.corpus == MINE:
        given = [Path(path) for part in PARTS if (path := getattr(s, part))]
        return [file for path in given for file in files_read(path)]
    if not s.data_dir:
        return []
    corpus = CORPORA[s.corpus]
    folders = [Path(s.data_dir, corpus.folder), Path(s.data_dir)]
    return [path for folder in folders for f in corpus.files if (path := folder / f).exists()]


def own_text(s: Settings) -> list[Path]:
    """The unlabeled text that comes with the corpus. It never includes dev or test.

    A cross-validation holds out every sentence in turn, so it has none if the raw text is longer.
    Nor do a few labels beside far more raw text, so that new ones leave θ as it is.
    """
    text, n_tokens = s.part("text"), sum(s.summary.lengths)
    if not n_tokens:
        return []
    if s.summary.cross_validated:
        if _has_other_text(s, n_tokens):
            return []
    elif s.test and n_tokens < FEW_TOKENS and _has_other_text(s, _DWARFED * n_tokens):
        return []
    return [text, text.with_suffix(".txt")] if s.corpus == STARTER else [text]


def _has_other_text(s: Settings, n_tokens: int) -> bool:
    """Whether the raw text has about so many tokens besides the labelled text's."""
    if not s.raw:
        return False
    size, parts = _LETTERS_A_TOKEN * n_tokens, filter(Path.exists, map(s.part, PARTS))
    labelled = Withheld(chain.from_iterable(map(read_docs, parts)))
    texts = map(str, read_documents(s.raw_text, s.raw_encoding))
    while size > 0 and (batch := list(map(normalise, islice(texts, 1000)))):
        size -= sum(map(len, labelled.without(batch)))
    return size <= 0


def withheld(s: Settings, own: Sequence[Path]) -> Withheld | None:
    """The dev and test text, which is cut from the raw text. own: the run's `own_text`

    Folds are drawn from the raw text that will be tagged, so theirs stays, and new labels leave θ
    as it is. A dev part that we split off is one more fold.
    """
    parts = [part for part in PARTS[1:] if own or getattr(s, part)]
    if not (s.raw and parts):
        return None
    scored = filter(Path.exists, map(s.part, parts))
    return Withheld(chain.from_iterable(map(read_docs, scored)), read_docs(s.part("train")))


def docs_in(path: Path) -> list[Doc]:
    """Of a DocBin or a folder of them, in the order in which `spacy train` reads them."""
    return [doc for file in files_in(path) if file.suffix == ".spacy" for doc in read_docs(file)]


def scored_part(s: Settings, part: str) -> Path:
    """The dev or test part, less what the training part gives away."""
    rest = s.part(f"{part}-rest")
    return rest if rest.exists() else s.part(part)


def check_annotation(s: Settings, names: list[str]) -> None:
    """Refuse data that lacks attributes that the templates read."""
    for part in filter(lambda part: s.part(part).exists(), PARTS if names else ()):
        with advising(
            f"That is in the {part} part. To keep a column of the file as such an attribute, pass "
            '--vars.convert "features=NAME=COLUMN".'
        ):
            read_given(list(read_docs(s.part(part))), names)


def prepare(s: Settings) -> Settings:
    """Returns the settings with the target that the data has chosen."""
    read = _read(s)
    s = replace(s, target=next((labelled.target for labelled in read.values()), s.target))
    every = [doc for labelled in read.values() for doc in labelled.docs]
    marked = label_counts(every, s.target).keys()
    of_rules = {rule.label for rule in read_rules(Path(s.rules), marked)} if s.rules else set()
    if of_rules - marked:
        for doc in every:
            doc.user_data.setdefault(SCORED_LABELS, sorted(marked))
    if "train" not in read:
        check_size(len(of_rules), s.target.spans)
        given = {part: labelled.docs for part, labelled in read.items()}
        said = list(unruled(given, of_rules, s.target))
        summary = Summary([], sorted(of_rules), said, has_dev="dev" in read)
        _write(s, {"train": [], "dev": []} | given, summary, [])
        return s
    own = read["train"].docs
    n_distinct = cache(partial(_distinct_tokens, own if "test" in read else every))
    is_small = "test" not in read and n_distinct() < FEW_TOKENS
    cross_validated = bool(s.folds and is_small) and can_fold(
        [piece.doc for piece in pieces_for(every, s.folds)]
    )
    parts = _split(s, read, PARTS[:2] if cross_validated else PARTS)
    labels = sorted(label_counts(parts["train"], s.target))
    intents = sorted(intent_counts(parts["train"])) if s.target.spans else []
    if not (labels or intents):
        raise HucrfError(
            f"The training part has no {s.target} labels. Check --vars.target, label more "
            "data, or name the column with --vars.convert tag-column=N."
        )
    check_size(len(labels := sorted({*labels, *of_rules})), s.target.spans)
    templated = "dev" not in read and sum(map(len, own)) >= _TEMPLATED * n_distinct()
    refitted = cross_validated or bool(templated and s.folds and can_fold(parts["train"]))
    if refitted:
        parts["all"] = every if cross_validated else parts["train"] + parts["dev"]
    rests = _rests(parts, s.target) if s.corpus == MINE else {}
    said = [*overlaps(rests), *cautions(parts, s.target)]
    lengths = [len(doc) for doc in parts["train"]]
    summary = Summary(lengths, labels, said, cross_validated, refitted, templated, intents=intents)
    parts |= {f"{part}-rest": rest.docs for part, rest in rests.items() if rest.n_left_out}
    _write(s, parts, summary, list(read.values()) if cross_validated else [read["train"]])
    return s


def _write(
    s: Settings, parts: dict[str, list[Doc]], summary: Summary, audited: list[Labelled]
) -> None:
    # The text is kept apart from its labels, so that new labels leave the clusters as they are.
    parts["text"] = [unannotated(doc) for doc in parts["train"]]
    with atomic(s.parts) as draft:
        for part, docs in parts.items():
            write_docs(docs, draft / s.part(part).name)
        (draft / SUMMARY).write_text(json.dumps(summary._asdict()))
        if s.folds:
            (draft / _PLACES).write_text(json.dumps(_places(audited, s.target)))
        if s.corpus == STARTER:
            text = "\n".join(starter.raw_lines())  # read together with the user's raw text
            (draft / "text.txt").write_text(text, s.raw_encoding, "replace")


def _distinct_tokens(docs: Sequence[Doc]) -> int:
    """Copies and near copies count once."""
    cut = [piece.doc for piece in pieces(docs)]
    return sum(len(cut[group[0]]) for group in group_copies(cut))


def _rests(parts: dict[str, list[Doc]], target: Target) -> dict[str, Unseen]:
    trained_on = {"dev": parts["train"], "test": parts.get("all", parts["train"])}
    return {x: unseen(parts[x], docs, target) for x, docs in trained_on.items() if x in parts}


def sentence_key(span: Span, target: Target) -> str:
    """Of its words and labels, which stay the same however the data is split."""
    values = [(token.orth, str(getattr(token, target.attribute))) for token in span]
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()


def _places(files: list[Labelled], target: Target) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for labelled in files:
        for doc, place in zip(labelled.docs, labelled.places, strict=False):
            for span in sentences(doc):
                found.setdefault(sentence_key(span, target), place.part(span.start, len(span)))
    return found


def read_places(s: Settings) -> dict[str, Place]:
    """Where each labelled sentence first stands in the user's files, by its `sentence_key`."""
    found = json.loads((s.parts / _PLACES).read_bytes())
    return {key: Place(*place) for key, place in found.items()}


def _read(s: Settings) -> dict[str, Labelled]:
    if s.corpus == MINE:
        read: dict[str, Labelled] = {}
        target = AUTO if s.target_is_open else s.target  # the first part decides
        with advising('In the workflow, flags go in one variable: --vars.convert "tag-column=2".'):
            for part in filter(partial(getattr, s), PARTS):
                read[part] = read_labelled(getattr(s, part), target, s.tokenizing, s.read_options())
                target = read[part].target
    else:
        progress.say(CORPORA[s.corpus].credit)
        data_dir = Path(s.data_dir) if s.data_dir else None
        read = load_named(s.corpus, data_dir, DOWNLOADS)
    for labelled in read.values():
        progress.say(str(labelled.report))
    return read


def _split(s: Settings, read: dict[str, Labelled], wanted: Sequence[str]) -> dict[str, list[Doc]]:
    parts = {part: labelled.docs for part, labelled in read.items()}
    if missing := [part for part in wanted if part not in parts]:
        split = split_docs(parts["train"], s.seed, missing)
        sizes = ", ".join(f"{part} {sum(map(len, docs)):,}" for part, docs in split.items())
        progress.say(f"Split {s.train} with seed {s.seed}. Tokens: {sizes}")
        parts |= split
    return parts
