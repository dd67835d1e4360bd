"""Rasa's YAML training data, where entities are marked inside the text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from .intents import spelt
from .source import Mention, Passage, Source, visible_files, whole_characters

# What else a file may hold. The key in YAML: its name in a note, and its key in JSON.
RASA_EXTRAS = {
    "synonym": ("synonyms", "entity_synonyms"),
    "regex": ("regexes", "regex_features"),
    "lookup": ("lookup tables", "lookup_tables"),
}
_SUFFIXES = (".yml", ".yaml")
_NLU = re.compile(r"""(?m)^\ufeff?["']?nlu["']?:[ \t]*(?:$|[\r#\[])""")

# [text](label), [text](label:value), [text]{"entity": label} or [text][{...}, {...}]
_MARKUP = re.compile(
    r"\[([^\[\]]+)\]"
    r"(?:\(([^:)]{1,200})(?::[^)]{0,999})?\)|(\{[^}]{0,999}\}|\[\s*\{.{0,999}?\}\s*\]))"
)
_BROKEN_MARKUP = re.compile(r"\][({]")


def is_rasa_yaml(source: Source) -> bool:
    return source.path.suffix.lower() in _SUFFIXES or bool(_NLU.search(source.text))


def members(folder: Path) -> list[Path]:
    """The files of examples, in a folder of data or in the `data` of a Rasa project."""
    if (
        (folder / "data").is_dir()
        and any(folder.glob("*.yml"))
        and not (folder / "nlu.yml").exists()
    ):
        folder /= "data"
    marks = {
        **dict.fromkeys(_SUFFIXES, _NLU),
        ".json": re.compile('"rasa_nlu_data"'),
        ".md": re.compile("(?m)^## ?intent:"),  # to be refused by name, not passed over
    }
    return [
        path
        for path in visible_files(folder)
        if (mark := marks.get(path.suffix.lower()))
        and mark.search(path.read_text("utf-8", "ignore").replace("\0", ""))
    ]


def nlu_items(source: Source) -> list[yaml.Node]:
    """The intents, lookup tables and so on. Nodes, unlike loaded values, know their lines."""
    try:
        documents = list(yaml.compose_all(source.text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", error)
        line = mark.line + 1 if mark else 1
        raise source.error(line, f"not valid YAML ({problem}). Mend it.") from None
    sections = [value_of(document, "nlu") for document in documents]
    return [item for s in sections if isinstance(s, yaml.SequenceNode) for item in s.value]


def read_rasa_yaml(source: Source) -> Iterator[Passage]:
    source.report.format = "Rasa YAML"
    items = nlu_items(source)
    if not items and not source.member:
        raise source.error(1, "there is no `nlu:` list. Give the file that holds Rasa's examples.")
    for item in items:
        line = item.start_mark.line + 1
        if (intent := value_of(item, "intent")) is not None:
            name = spelt(source, line, intent.value)
            for line, example in examples_of(source, item):
                passage = _passage(source, line, whole_characters(source, line, example))
                yield passage._replace(intent=name)
        for key, (what, _) in RASA_EXTRAS.items():
            if (extra := value_of(item, key)) is not None:
                source.note(f"{what}, dropped", line, f"{extra.value!r:.60}")


def value_of(node: yaml.Node, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def examples_of(source: Source, intent: yaml.Node) -> Iterator[tuple[int, str]]:
    examples = value_of(intent, "examples")
    if isinstance(examples, yaml.SequenceNode):
        for item in examples.value:
            node = value_of(item, "text") or item
            line = node.start_mark.line + 1
            if not isinstance(node, yaml.ScalarNode):
                raise source.error(line, "this example is not text. Write `examples: |` above it.")
            yield line, node.value.strip()
    elif examples is None:
        source.note("intents with no examples, skipped", intent.start_mark.line + 1, "intent")
    elif isinstance(examples, yaml.ScalarNode) and examples.style != ">":
        first, block = examples.start_mark.line + 1, examples.style == "|"
        for at, text in enumerate(examples.value.split("\n"), 1):
            line = first + at if block else first
            if text.lstrip().startswith("-"):
                yield line, text.lstrip()[1:].strip()
            elif text.strip():
                source.note("lines that do not start with '-', skipped", line, text.strip()[:60])
    else:
        raise source.error(intent.start_mark.line + 1, "this intent needs `examples: |`. Add it.")


def _passage(source: Source, line: int, example: str) -> Passage:
    source.check_length(line, example)
    pieces, mentions, end, length = [], [], 0, 0
    for match in _MARKUP.finditer(example):
        pieces += [example[end : match.start()], match[1]]
        start = length + match.start() - end
        length = start + len(match[1])
        labels = [match[2]] if match[2] else _labels(source, line, match[3])
        mentions += [Mention(start, length, label.strip(), match[1]) for label in labels]
        end = match.end()
    text = "".join(pieces) + example[end:]
    if _BROKEN_MARKUP.search(text) or not all(mention.label for mention in mentions):
        raise source.error(line, f"broken markup in {example[:80]!r}. Write [text](label).")
    return Passage(text, mentions, line)


def _labels(source: Source, line: int, annotation: str) -> list[str]:
    try:
        parsed = json.loads(annotation)
        if '"role"' in annotation or '"group"' in annotation:
            source.note("roles and groups, dropped", line, annotation[:60])
        return [str(each["entity"]) for each in (parsed if isinstance(parsed, list) else [parsed])]
    except (ValueError, KeyError, TypeError):
        raise source.error(
            line, f'cannot read {annotation[:80]}. Write [text]{{"entity": "label"}}.'
        ) from None
