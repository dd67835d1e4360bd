"""The formats that are read. Each says whether a file is its own, and none is the fallback."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...base.errors import HucrfError
from . import brat, columns, conllu, docbin, inline, parallel, rasa, rows, snips
from .foreign import refuse_binary, refuse_textual
from .json_file import is_json, numbered_files, read_json
from .source import Passage, Sentence, Source, visible_files

_ABOUT = re.compile(r"(?i)readme|licen[sc]e|thumbs\.db|desktop\.ini")
_PART = re.compile(r"(?i)(?<![a-z])(train(?:ing)?|dev|val(?:id(?:ation)?)?|test)(?:set)?(?![a-z])")


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Sentence | Passage]] | None  # None: the file holds `Doc`s
    members: Callable[[Path], list[Path]] = lambda folder: []  # the files to read in a folder
    by_name: bool = False  # whether a file is recognised without its text


# The first to recognise a file reads it, so the more exacting come first.
FORMATS = {
    "docbin": Format(docbin.is_docbin, None, docbin.members, by_name=True),
    "seq": Format(parallel.is_parallel, parallel.read_parallel, parallel.members, by_name=True),
    "brat": Format(brat.is_brat, brat.read_brat, brat.members, by_name=True),
    "snips": Format(snips.is_snips, snips.read_snips),
    "json": Format(is_json, read_json, numbered_files),
    "label-studio": Format(is_json, read_json, numbered_files),
    "rasa-yaml": Format(rasa.is_rasa_yaml, rasa.read_rasa_yaml, rasa.members),
    "conllu": Format(conllu.is_conllu, conllu.read_conllu),
    "inline": Format(inline.is_inline, inline.read_inline),
    "rows": Format(rows.is_rows, rows.read_rows),
    "columns": Format(columns.is_columns, columns.read_columns),
}


def files_read(path: Path) -> list[Path]:
    """Every file on whose contents a reading of `path` depends, such as the .txt of a .ann."""
    if path.is_dir():
        files = [file for each in FORMATS.values() for file in each.members(path)]
    else:
        files = [path]
    twins = [twin for file in files for twin in (*parallel.pair(file), *brat.pair(file))]
    return list(dict.fromkeys([*files, *filter(Path.is_file, twins)])) or [path]


def choose_format(source: Source) -> Format:
    """The format of a file: the one that --format names, else the one that recognises it."""
    options = source.options
    refuse_binary(source)
    for name, each in FORMATS.items():
        if each.by_name and (name == options.format if options.format else each.recognises(source)):
            return each
    if not (options.token_column and options.tag_column):
        refuse_textual(source)
    found = next((name for name, each in FORMATS.items() if each.recognises(source)), None)
    if options.format == "json" and found == "snips":
        return FORMATS[found]
    # Almost any text can be cut into columns, so that reader must not be handed another's file.
    if options.format == "columns" and not options.tag_column and not _is_table(source, found):
        raise source.error(1, f"the format is {found}, not columns. Leave out --format.")
    if name := options.format or found or "":
        return FORMATS[name]
    raise source.error(
        1,
        "each row needs a token and a tag in separate columns, and this is in no other format "
        "that is read: JSON with spans or tags, CoNLL-U, word/TAG, brat and "
        "Rasa YAML. Text without labels must be labelled first, or used as raw text.",
    )


def _is_table(source: Source, found: str | None) -> bool:
    """Whether a file of the format that was `found` has its tags in a column of their own."""
    if found == "conllu":
        return not source.target.spans or not re.search(r"[=|][BI]-", source.text)
    return found in (None, "columns", "rows")


def folder_members(source: Source, packed: bool) -> list[Source]:
    """The files to read in a folder, or in an archive that was `packed`."""
    name, paths = _members(source, packed)
    options = replace(source.options, format=name or source.options.format)
    return [
        replace(source, path=path, options=options, member=str(path.relative_to(source.path)))
        for path in paths
    ]


def _members(source: Source, packed: bool) -> tuple[str | None, list[Path]]:
    """The files, after their format if it goes by names and so has claimed them already."""
    folder, forced = source.path, source.options.format
    cure = "Unpack it, and name" if packed else "Name"
    if forced == "docbin" and (found := sorted(folder.rglob("*.spacy"))):
        return forced, found
    for name, each in FORMATS.items():
        if forced in (None, name) and (found := each.members(folder)):
            within = " ".join(str(file.parent.relative_to(folder)) for file in found)
            if name == "brat" and len(parts := set(_PART.findall(within))) > 1:
                raise HucrfError(
                    f"{folder} holds the parts of a split ({', '.join(sorted(parts))}), which must "
                    f"not be joined. {cure} one of them."
                )
            return name if each.by_name else None, found
    files = [file for file in visible_files(folder) if not _ABOUT.match(file.name)]
    names = [str(file.relative_to(folder)) for file in files]
    # Doccano packs a file for each annotator. The parts of a split must not be joined.
    annotators = all(name.endswith(".jsonl") and not _PART.search(name) for name in names)
    if packed and (annotators or len(files) == 1):
        return None, files
    raise HucrfError(
        f"{folder} holds {', '.join(names[:5]) or 'nothing'}{', ...' * (len(names) > 5)}. "
        f"{cure} one labelled file, or a folder that holds "
        "seq.in and seq.out, brat's .txt and .ann files, Rasa's YAML or .spacy files."
    )
