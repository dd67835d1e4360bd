"""Rasa's lookup tables, as the entries of lexicons."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...base.errors import HucrfError
from . import rasa
from .source import Source, whole_characters


def is_rasa(path: Path) -> bool:
    if path.is_file() and path.suffix.lower() == ".json":
        return b'"rasa_nlu_data"' in path.read_bytes()
    return path.is_dir() or (path.is_file() and path.suffix.lower() in (".yml", ".yaml"))


def read_lookup(path: Path, name: str) -> list[str]:
    """The table of that name in a file or folder, or else the only one there."""
    tables: dict[str, list[str]] = defaultdict(list)
    for file in rasa.members(path) if path.is_dir() else [path]:
        read = _in_json if file.suffix.lower() == ".json" else _in_yaml
        for table, entries in read(Source(file)):
            tables[table] += entries
    if name not in tables and len(tables) != 1:
        raise HucrfError(
            f"{path} has no Rasa lookup table {name!r}. It has: {', '.join(tables) or 'none'}. "
            "Name the lexicon after its table, or give a file with one entry a line."
        )
    return tables[name if name in tables else next(iter(tables))]


def _in_yaml(source: Source) -> Iterator[tuple[str, list[str]]]:
    for item in rasa.nlu_items(source):
        if (name := rasa.value_of(item, "lookup")) is not None:
            examples = rasa.examples_of(source, item)
            yield str(name.value), [whole_characters(source, *example) for example in examples]


def _in_json(source: Source) -> Iterator[tuple[str, list[str]]]:
    for line, value in source.json:
        try:
            for table in value["rasa_nlu_data"].get("lookup_tables", ()):
                if not isinstance(table["elements"], list):
                    raise TypeError
                yield str(table["name"]), table["elements"]
        except (TypeError, KeyError, AttributeError):
            raise source.error(
                line,
                "a lookup table needs a `name` and a list of `elements`. If it names a file of "
                "them, give that file as the lexicon.",
            ) from None
