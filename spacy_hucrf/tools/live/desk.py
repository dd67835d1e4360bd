"""All that the labelling page can ask for, in plain values. Offsets count characters."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...base.errors import HucrfError
from ...corpus.labelled.answers import (
    ACCEPT,
    IGNORE,
    answer_record,
    intent_in,
    marks_in,
    span_record,
)
from ...corpus.labelled.source import ANNOTATED_KEY, Record
from ...model.targets import Mark
from . import judge
from .finder import Finder, pattern_for
from .labels import checked_name
from .learner import Learner
from .store import INTENTS, LABELS, Answer, Store
from .stream import DRAWN, Stream
from .texts import Excerpt, Texts
from .worker import Worker

MAX_TYPED = 10_000  # characters
_PRETRAINED = range(100_000, 6_000_001)  # characters: the least that pays, and the most taken
_FOUND = 30  # passages at a time


class Desk:
    """Any thread may call it. scratch: a folder that outlasts it"""

    def __init__(
        self, texts: Texts, store: Store, learner: Learner, scratch: Path, split_lines: bool
    ) -> None:
        self.texts, self.store, self.learner = texts, store, learner
        self._finder = Finder(texts, learner.nlp, split_lines)

        self._stream = Stream(self._finder, learner.first(store.saved))
        self._lock, self._passed = threading.Lock(), set[str]()
        self._offered: dict[str, Excerpt] = {}
        self._given: list[str] = []
        self._curve: dict[str, Any] | None = None
        self._suspects: dict[str, tuple[str, str]] = {}  # the version, and the reason
        self._judged = dict.fromkeys(["curve", "suspects"], 0)  # at these revisions
        self._workers = {
            "choosing": self._stream.worker,
            "learning": Worker(self._learn),
            "teaching": Worker(self._teach),
            "reading": Worker(partial(self._pretrain, scratch)),
            "curve": Worker(self._draw_curve),
            "suspects": Worker(self._audit),
        }
        self._pass_over(answer.passage.text for answer in store.saved.answers.values())

    def start(self) -> None:
        self._stream.worker.wake()
        self._changed()
        if not self.learner.given:
            self._workers["reading"].wake()

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.stop()

    # In the background

    def _changed(self) -> None:
        for name in ["learning", *["teaching"] * bool(self.learner.teacher)]:
            self._workers[name].wake()

    def _learn(self) -> None:
        saved = self.store.saved
        model = self.learner.train(saved) or self.learner.first(saved)
        self._stream.chooser = model = model._replace(revision=saved.revision)
        # Until a teacher has learned something, or where it fails, this model guesses.
        is_taught = (
            self._stream.guesser.tagger.frozen_layers and not self._workers["teaching"].fault
        )
        if not (self.learner.teacher and is_taught and saved.has_marks):
            self._stream.guess_with(model)
        self._stream.worker.wake()

    def _teach(self) -> None:
        if model := self.learner.train(self.store.saved, over_layers=True):
            self._stream.guess_with(model)

    def _pretrain(self, scratch: Path) -> None:
        if sum(map(len, sample := self._finder.sample(_PRETRAINED[-1]))) >= _PRETRAINED[0]:
            self.learner.pretrain(sample, scratch)
            self._changed()

    def _draw_curve(self) -> None:
        docs = self.learner.docs(saved := self.store.saved)
        drawn = [docs.pop(key) for key in [*docs] if saved.answers[key].passage.source.get(DRAWN)]
        recipe = self.learner.recipe(over_layers=bool(self.learner.teacher))
        self._curve = judge.curve(recipe, drawn, list(docs.values()))

    def _audit(self) -> None:
        saved, recipe = self.store.saved, self.learner.recipe(bool(self.learner.teacher))
        found = judge.suspects(recipe, self.learner.docs(saved))
        self._suspects = {key: (saved.answers[key].version, why) for key, why in found.items()}

    def _judge(self, name: str) -> None:
        """These take many trainings, so they run only for a user who is looking."""
        if self._judged[name] != (revision := self.store.saved.revision):
            self._judged[name] = revision
            self._workers[name].wake()

    # Where things stand

    def state(self) -> dict[str, Any]:
        saved = self.store.saved
        accepted = [x.record for x in saved.answers.values() if x.record["answer"] == ACCEPT]
        counts = Counter(span["label"] for record in accepted for span in marks_in(record))
        intents = Counter(map(intent_in, accepted))
        return {
            "file": str(self.store.path),
            "labels": [{"name": name, "marks": counts[name]} for name in saved.labels.names],
            "former": saved.labels.former,
            "intents": [{"name": name, "marks": intents[name]} for name in saved.intents.names],
            "formerIntents": saved.intents.former,
            "nests": self.learner.target.nests,
            "accepted": len(accepted),
            "skipped": len(saved.answers) - len(accepted),
            "revision": saved.revision,
            "learned": self._stream.guesser.revision,
            "busy": [name for name, worker in self._workers.items() if worker.is_busy],
            "faults": list(filter(None, (worker.fault for worker in self._workers.values()))),
        }

    def curve(self) -> dict[str, Any]:
        self._judge("curve")
        return {"curve": self._curve, "least": judge.LEAST, "busy": self._workers["curve"].is_busy}

    def review(self, words: str = "", label: str = "", most: int = 50) -> dict[str, Any]:
        """The suspects, and then the newest."""
        self._judge("suspects")
        answers, pattern = self.store.saved.answers, pattern_for(words)
        reasons = {
            key: reason
            for key, (version, reason) in self._suspects.items()
            if key in answers and answers[key].version == version
        }
        keys = [
            key
            for key in dict.fromkeys([*reasons, *reversed(answers)])
            if pattern.search(answers[key].record["text"])
            and (not label or any(x["label"] == label for x in marks_in(answers[key].record)))
        ]
        found = [
            _described(key, answers[key].passage, answers[key]) | {"reason": reasons.get(key, "")}
            for key in keys[:most]
        ]
        return {"answers": found, "total": len(keys)}

    def tried(self, text: str) -> dict[str, Any]:
        if len(text) > MAX_TYPED:
            raise HucrfError(f"Try at most {MAX_TYPED:,} characters. `hucrf tag` takes more.")
        return dict(zip(("marks", "intent"), self._guesses(text), strict=True), text=text)

    # Passages

    def _pass_over(self, texts: Iterable[str]) -> None:
        for text in {*texts} - self._passed:
            self._passed.add(text)
            self._finder.pass_over(text)

    def _unanswered(self) -> list[str]:
        """The keys of passages that some tab was given. It may have been closed since."""
        return [key for key in self._given if key not in self.store.saved.answers]

    def next(self) -> dict[str, Any]:
        """Without a passage, ask again soon, unless the texts are `spent`."""
        with self._lock:
            if passage := self._stream.next():
                self._pass_over([passage.text])
                self._offered[passage.key] = passage
            left = self._unanswered() if self._stream.is_spent else []
            if key := passage.key if passage else next(iter(left), None):
                self._given = [*(x for x in self._unanswered() if x != key), key]
        return {"passage": key and self.opened(key), "spent": self._stream.is_spent}

    def found(self, words: str = "", label: str = "") -> dict[str, Any]:
        """The keys of passages without an answer that have these words, or probably this label."""
        model, now = self._stream.chooser, self.store.saved.labels.now
        if not label:
            given = map(self._passage, self._unanswered())
            found = [x for x in given if pattern_for(words).search(x.text)]
            found += self._finder.containing(words, _FOUND)
        elif numbers := [i for i, own in enumerate(model.tagger.labels) if now(own) == label]:
            found = self._finder.likely(model, numbers, _FOUND)
        else:
            raise HucrfError(f"The model has seen no {label} yet. Search for one, and mark it.")
        self._offered |= {passage.key: passage for passage in found}
        return {"keys": [passage.key for passage in found]}

    def _passage(self, key: str) -> Excerpt:
        answer = self.store.saved.answers.get(key)
        if not (passage := answer.passage if answer else self._offered.get(key)):
            raise HucrfError(f"This passage is no longer in {self.store.path}. Reload the page.")
        return passage

    def opened(self, key: str) -> dict[str, Any]:
        """With its answer, and guesses for the labels that it is not answered for."""
        passage, answer = self._passage(key), self.store.saved.answers.get(key)
        shown, text = _described(key, passage, answer), passage.text
        (guesses, intent), marks = self._guesses(text), shown["marks"]
        shown |= {"intent": shown["intent"] or intent, "guessed": not shown["intent"]}
        guesses = [x for x in guesses if x["label"] not in shown["labels"]]
        clash = _same_words if self.learner.target.nests else _overlap
        apart = [x for x in guesses if not any(clash(x, mark) for mark in marks)]
        doc = self.learner.nlp.make_doc(text)
        cuts = {at for mark in (*marks, *apart) for at in (mark["start"], mark["end"])}
        cuts |= {at for token in doc for at in (token.idx, token.idx + len(token))}
        tokens = [(a, b) for a, b in pairwise(sorted(cuts)) if not text[a:b].isspace()]
        before, after = self.texts.around(passage)
        return shown | {"marks": marks + apart, "tokens": tokens, "before": before, "after": after}

    def _guesses(self, text: str) -> tuple[list[Record], str]:
        """The marks, and the intent."""
        marks, intent = self._stream.guesses(text)
        spans = [span_record(text, *mark) | {"guess": True} for mark in self._named(marks)]
        return spans, self.store.saved.intents.now(intent)

    def _named(self, marks: Iterable[Mark]) -> list[Mark]:
        """With their labels as they now are."""
        now = self.store.saved.labels.now
        return sorted(x._replace(label=name) for x in marks if (name := now(x.label)))

    # Changes. Each is on disk when it returns.

    def answer(
        self,
        key: str,
        marks: Sequence[Mark] | None,
        labels: Sequence[str],
        base: str | None,
        intent: str = "",
    ) -> str | None:
        """marks: None to skip it. labels: those that the user had. base: as `Store.put` takes it"""
        passage, spans = self._passage(key), sorted({*(marks or ())})
        text = passage.text
        edges = [0, *(at for mark in spans for at in mark[:2]), len(text)]
        on_words = all(0 <= a < b <= len(text) and text[a:b].strip() for a, b, _ in spans)
        if not (on_words and (self.learner.target.nests or edges == sorted(edges))):
            raise HucrfError("The marks must lie on words of the passage, and not overlap.")
        with self._lock:
            self.store.refresh()
            now = self.store.saved.labels.now
            had = [*dict.fromkeys(filter(None, map(now, [*labels, *(x.label for x in spans)])))]
            intent = "" if marks is None else self.store.saved.intents.now(intent)
            if marks is not None and not (had or intent):
                raise HucrfError("Add a label first, or choose an intent.")
            records = [span_record(text, *mark) for mark in self._named(spans)]
            record = answer_record(
                *passage, had, records, IGNORE if marks is None else ACCEPT, intent
            )
            version = self.store.put(key, record, base)
            self._pass_over(x.record["text"] for x in self.store.saved.answers.values())
        self._changed()
        return version

    def take_back(self, key: str, base: str | None) -> None:
        with self._lock:
            self.store.refresh()
            self._offered[key] = self._passage(key)
            self.store.put(key, None, base)
            self._given.append(key)
        self._changed()

    def change_label(self, old: str, new: str | None, kind: str = LABELS) -> None:
        """Rename one. With no old name, add one, and with None for the new, remove it."""
        if kind == INTENTS:
            self.learner.check_intents()
        with self._lock:
            self.store.refresh()
            name = checked_name(new or "") if new is not None or not old else ""
            self.store.change_label(old, name, kind)
        self._changed()


def _described(key: str, passage: Excerpt, answer: Answer | None) -> dict[str, Any]:
    """labels: those that it is answered for"""
    source, record = passage.source, answer.record if answer else {}
    is_accepted = record.get("answer") == ACCEPT
    is_whole = is_accepted and marks_in(record) == record["spans"]  # no words are left unknown
    return {
        "key": key,
        "text": passage.text,
        "place": f"{source['file']}, line {source['line']}"
        if {"file", "line"} <= {*source}
        else "",
        "drawn": bool(source.get(DRAWN)),
        "version": answer and answer.version,
        "skipped": bool(answer) and not is_accepted,
        "marks": marks_in(record) if is_accepted else [],
        "intent": intent_in(record) if answer else "",
        "labels": record[ANNOTATED_KEY] if is_whole else [],
    }


def _same_words(a: Record, b: Record) -> bool:
    return (a["start"], a["end"]) == (b["start"], b["end"])


def _overlap(a: Record, b: Record) -> bool:
    return a["start"] < b["end"] and b["start"] < a["end"]
