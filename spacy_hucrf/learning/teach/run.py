"""From a teacher, raw text and gold labels to a folder that `spacy train` can learn from."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.training import Example

from ...base import progress
from ...base.errors import HucrfError
from ...base.inputs import own_output
from ...base.outputs import atomic, check_replaceable
from ...base.records import read_record, write_record
from ...base.stamps import Stamps
from ...corpus import raw
from ...corpus.labelled import read_labelled, write_docs
from ...corpus.labelled.report import label_counts
from ...corpus.language import Tokenizing, blank
from ...model.credits import TEACHER_RECORD
from ...model.intents import intent_counts
from ...model.rules.matcher import Rules
from ...model.text import fit
from ..model_labels import gold_repeats, mark_as_model_labelled
from ..rules.mixing import beside, with_matches
from ..scores.intervals import Score
from ..scores.tally import Tally
from .choose import Document, Sieve, choose
from .labels import LabelMap
from .memory import Memory
from .said import Said
from .settings import TeachSettings
from .teachers import doubt_of, open_teacher

RECORD, TAUGHT, GOLD = TEACHER_RECORD, "taught.spacy", "gold.spacy"
FORMAT_VERSION = 1


class NoText(HucrfError):
    """There is nothing for a teacher to label."""


class Ruled(NamedTuple):
    """Rules, their file, and a DocBin that they have labelled, which need not exist yet."""

    rules: Rules
    file: Path
    docs: Path


class Lesson:
    """Making one checks all that it is given, and takes no long step. `write` does the work.

    first_model: trained on `train` alone. It need not exist until `write`.
    trained_teacher: likewise, a tagger over the layers of the encoder that the settings name
    """

    def __init__(
        self,
        settings: TeachSettings,
        sources: Sequence[Path],
        train: Path | None,
        dev: Path | None,
        test: Path | None = None,
        first_model: Path | None = None,
        tokenizing: Tokenizing | None = None,
        trained_teacher: Path | None = None,
        ruled: Ruled | None = None,
    ) -> None:
        self.settings, self._first_model = settings, first_model
        self._parts, self._ruled = [train, dev, test], ruled
        self._tokenizing = tokenizing = tokenizing or Tokenizing(settings.lang)
        self._train, self._dev, tested = (
            read_labelled(path, settings.target, tokenizing).docs if path else []
            for path in self._parts
        )
        of_rules = {*ruled.rules.labels} if ruled else set()
        self._files = raw.list_files(sources)
        self._sources = sources
        self.teacher = teacher = open_teacher(settings, self._train, first_model, trained_teacher)
        self.names = LabelMap(
            teacher.name,
            teacher.labels | of_rules if teacher.is_ours else teacher.labels,
            of_rules.union(label_counts(self._train, settings.target)),
            settings.labels,
            settings.target,
            teacher.classes,
            teacher.intents,
            intent_counts(self._train),
        )
        self._sieve = Sieve(blank(tokenizing), self._train, self._dev + tested)
        if teacher.docs is None and not sources:
            raise NoText(f"The teacher {teacher.name} needs raw text to label. Give it with --raw.")
        if not any(map(self._sieve, self._documents())):
            where = teacher.name if teacher.docs else ", ".join(map(str, sources))
            raise NoText(
                f"{where} holds no text besides the training, dev and test parts', so there is "
                "nothing to teach with. Give other raw text from your domain."
            )
        self._check_tokens()

    def _check_tokens(self) -> None:
        """A student must not learn from tokens unlike the labelled ones."""
        if (
            not self._train
            or self.teacher.docs
            or all(path.suffix == ".spacy" for path in self._files)
        ):
            return
        if (share := fit.Sample(self._train).agreement(self._sieve.nlp.tokenizer)) < fit.ENOUGH:
            raise HucrfError(
                f"The tokenizer gives only {share:.0%} of the labelled data's tokens, so the "
                "student would learn from tokens of another kind. Check --lang, or give the raw "
                "text as a .spacy file that is tokenised like your data."
            )

    def _documents(self) -> Iterable[Document]:
        """An intent is of one request, and raw text has a request a line."""
        documents = self.teacher.docs or raw.read_documents(self._sources, self.settings.encoding)
        if not self.names.intents:
            return documents
        return (x for own in documents for x in (own.splitlines() if type(own) is str else [own]))

    def write(self, out: Path, stamps: Stamps) -> dict[str, Any]:
        """Fill the folder `out`, unless nothing has changed, and return its record."""
        if self._first_model and not (self._first_model / "meta.json").is_file():
            raise HucrfError(
                f"{self._first_model} is not a trained pipeline. Give --model a folder such as "
                "out/model-best."
            )
        check_replaceable(out, RECORD, (RECORD, TAUGHT, GOLD))
        files = [] if self.teacher.docs else self._files
        of_rules = filter(Path.exists, self._ruled[1:]) if self._ruled else ()
        stamps.run(
            "teach",
            lambda: self._write(out, Memory(out, self.teacher, stamps.force)),
            values=(self.settings, self.teacher.fingerprint, self._tokenizing.config),
            inputs=[*self._parts, *files, *of_rules, self._first_model],
            outputs=[out],
        )
        with own_output():
            return read_record(out / RECORD)

    def _write(self, out: Path, memory: Memory) -> None:
        doubter = self._first_model if self.teacher.learns_from_doubt else None
        doubt = doubt_of(doubter, self.settings.target) if doubter else None
        docs = choose(self._documents, self._train, self._sieve, self.settings.budget, doubt)
        n_tokens, left_out = sum(map(len, docs)), self._sieve.left_out
        progress.say(
            f"Chose {len(docs):,} documents with {n_tokens:,} words, "
            f"and left out {left_out:,} sentences of dev or test text"
        )
        said = self.teacher.on_dev(self._dev, lambda dev: memory.label(dev, "Scoring the teacher"))
        score = None if not said else score_tags(self._dev, said, self.names)
        taught = list(map(self.names.apply, docs, memory.label(docs, "Labelling the raw text")))
        taught = self._with_rules(taught)
        mark_as_model_labelled(taught, self._train)
        repeats = gold_repeats(taught, self._train)
        record = {
            "version": FORMAT_VERSION,
            "teacher": self.teacher.name,
            "credit": self.teacher.credit,
            "dev_score": score and score.value,
            "dev_interval": score and score._asdict(),
            "documents": len(docs),
            "words": n_tokens,
            "left_out": left_out,
            "gold_repeats": repeats,
            "labels": self.names.names,
        }
        with atomic(out) as draft:
            write_docs(taught, draft / TAUGHT)
            write_docs(self._train * repeats, draft / GOLD)
            write_record(record, draft / RECORD)
        progress.say(f"Wrote {out}")

    def _with_rules(self, taught: list[Doc]) -> list[Doc]:
        """Where the teacher lacks a label of theirs, the text that they labelled teaches it."""
        if not self._ruled:
            return taught
        rules, _, path = self._ruled
        taught = with_matches(rules, taught, self._train)
        if path.exists() and {*rules.labels} & {*self.names.untaught}:
            taught += beside(rules, list(raw.read_docs(path)), self._train)
        return taught


def score_tags(references: list[Doc], said: list[Said], names: LabelMap) -> Score:
    """A teacher's main score, in the user's labels."""
    pairs = zip(references, said, strict=True)
    examples = [Example(names.apply(doc, tags), doc) for doc, tags in pairs]
    return Tally(examples, names.scored).score()
