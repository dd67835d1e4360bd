"""Pick the reader for a file, and run it."""

from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ...base.checks import one_of
from ...base.errors import HucrfError, advising
from ...model.targets import ENTS, MORPH, NO_FEATURES, SPANS, TARGETS, Target, target_named
from ..language import Tokenizing, blank
from ..not_text import GZIP, ZIP, binary_kind
from ..raw import read_docs
from .archive import unpacked
from .columns import DELIMITERS
from .docbin import with_groups
from .feature_columns import feature_columns
from .formats import FORMATS, choose_format, folder_members
from .intents import NONE
from .mend import one_annotation_each, without_affixes
from .offsets import UNITS, Placed, in_characters, located
from .passages import INCORRECT_SPANS, doc_from_passage
from .places import Place
from .plausible import check_passages, check_sentences
from .report import Report
from .schemes import SCHEMES
from .sentences import docs_from_sentences
from .source import Passage, ReadOptions, Sentence, Source, whole_characters

_DEFAULTS = ReadOptions()
_WITH_COLUMNS = ("columns", "conllu")
AUTO = "auto"  # the target ents, or spans if the file has more than a stray overlap
_STRAYS, _STRAY_SHARE = 2, 0.01


@dataclass
class Labelled:
    docs: list[Doc]
    report: Report
    places: list[Place] = field(default_factory=list)  # of each Doc, if it is from a file
    target: Target = ENTS


def read_labelled(
    path: Path | str,
    target: str,
    lang: str | Tokenizing | Language = "en",
    options: ReadOptions = _DEFAULTS,
) -> Labelled:
    """Read a labelled file, folder or archive in any supported format.

    There is one `Doc` a document if the file marks documents, else one a sentence. Tokens that
    the file leaves unlabelled stay unknown. Files that do not give the text's spacing yield
    `Doc`s with `has_unknown_spaces`, whose tokens spaCy keeps in training.

    lang: whose tokenizer cuts the text of a file that gives none of its own
    """
    path, nlp = Path(path), lang if isinstance(lang, Language) else blank(lang)
    first, *more = str(options.tag_column or "").split(",")
    if more and target not in (AUTO, SPANS):
        raise HucrfError("--tag-column lists several columns, and only --target spans takes that.")
    options = replace(options, tag_column=first.strip()) if more else options
    source = Source(path, options=options, more_columns=[name.strip() for name in more])
    if target != AUTO or more:
        return _checked(path, _labelled(source, SPANS if more and target == AUTO else target, nlp))
    report = (flat := _labelled(source, ENTS, nlp)).report
    if (
        report.overlaps
        and not report.labels
        or report.overlaps > max(_STRAYS, _STRAY_SHARE * report.labels.total())
    ):
        with advising("That is in the spans that overlap. To drop those, give the target ents."):
            return _checked(path, _labelled(source, SPANS, nlp))
    return _checked(path, flat)


def _labelled(source: Source, target: str, nlp: Language) -> Labelled:
    path, options = source.path, source.options
    target = target if isinstance(target, Target) else target_named(target)
    feature_columns(options, target)
    one_of(FORMATS).or_else(None).check("--format", options.format)
    one_of(UNITS).or_else(None).check("--offsets", options.offsets)
    one_of(SCHEMES).or_else(None).check("--scheme", options.scheme)
    one_of(DELIMITERS).or_else(None).check("--delimiter", options.delimiter)
    if not path.exists():
        raise HucrfError(f"{path} does not exist. Check the path.")
    source = replace(source, target=target, report=Report(str(path)))
    try:
        found = [(doc, place) for doc, place in _read(source, nlp) if len(doc)]
    except OSError as error:
        raise HucrfError(f"{path} cannot be read ({error}). Check its permissions.") from None
    except RecursionError:
        raise source.error(1, "the data is nested too deeply. Export it again.") from None
    docs = [doc for doc, _ in found]
    if not docs:
        skipped = "".join(f"\n  {what}: {len(n):,}" for what, n in source.report.notes.items())
        raise HucrfError(
            f"{path} holds no examples. Check the path, or export the data again.{skipped}"
        )
    for doc in docs if options.intent_column == NONE else ():
        doc.cats = {}
    source.report.count(docs, target)
    if options.intent_column not in (None, NONE) and not source.report.intents:
        raise HucrfError(
            f"{path} has no intents under {options.intent_column!r}. Check --intent-column, which "
            "needs the target ents or spans."
        )
    return Labelled(docs, source.report, [place for _, place in found], target)


def _checked(path: Path, labelled: Labelled) -> Labelled:
    docs, report, target = labelled.docs, labelled.report, labelled.target
    bare = report.unknown + report.labels[NO_FEATURES] * (target == MORPH)
    if bare == report.tokens and not (
        report.intents or any(INCORRECT_SPANS in x.spans for x in docs)
    ):
        raise HucrfError(
            f"{path} has no labels for --target {target}. Choose the target that the file is "
            f"labelled for ({', '.join(TARGETS)}), or check --tag-column and --lang.\n{report}"
        )
    return labelled


def _read(source: Source, nlp: Language, packed: bool = False) -> list[tuple[Doc, Place]]:
    if binary_kind(source.path) in (GZIP, ZIP):
        if packed:
            raise HucrfError(f"{source.path} is an archive in an archive. Unpack it first.")
        with unpacked(source.path) as inside:
            return _read(replace(source, path=inside), nlp, packed=True)
    files = folder_members(source, packed) if source.path.is_dir() else [source]
    docs: list[tuple[Doc, Place]] = []
    placed: list[Placed] = []
    for file in files:
        reader = choose_format(file).read
        if source.options.features and reader not in (FORMATS[x].read for x in _WITH_COLUMNS):
            raise HucrfError(
                f"{file.path}: --features needs a token a row, as in CoNLL, CSV or CoNLL-U. Leave "
                "it out. A .spacy file keeps its attributes without it."
            )
        if reader is None:
            file.report.format, file.unit = "DocBin", "record"
            numbered = enumerate(read_docs(file.path, nlp.vocab), 1)
            docs += [(with_groups(file, at, doc), file.place([at])) for at, doc in numbered]
            continue
        records = list(reader(file))
        if source.more_columns and not all(getattr(x, "others", None) for x in records):
            raise HucrfError(
                f"{file.path}: --tag-column can list several columns only of a table, or several "
                "lists of tags in JSON. Name one."
            )
        for record in records:
            _check_encodable(file, record)
        placed += [(file, record) for record in records if isinstance(record, Passage)]
        if sentences := [record for record in records if isinstance(record, Sentence)]:
            check_sentences(file, sentences)
            docs += docs_from_sentences(file, without_affixes(file, sentences), nlp.vocab)
    if placed:
        placed = [(file, located(file, passage)) for file, passage in in_characters(placed)]
        placed = one_annotation_each(placed)
        labels = {
            x for _, p in placed for x in (*(p.annotated or ()), *(m.label for m in p.mentions))
        }
        docs += [(doc_from_passage(f, p, nlp, labels), f.place([p.line])) for f, p in placed]
        check_passages(placed[0][0], [passage for _, passage in placed])
    return docs


def _check_encodable(source: Source, record: Sentence | Passage) -> None:
    """spaCy cannot store half of a surrogate pair."""
    if isinstance(record, Passage):
        line, strings = record.line, [record.text, *(m.label for m in record.all_mentions)]
    else:
        line, strings = (
            record.lines[0],
            [*record.words, *record.tags, *chain(*record.others.values())],
        )
    if whole_characters(source, line, text := " ".join(strings)) != text:
        raise source.error(line, "an emoji is written as two \\u escapes. Write it as it is.")
