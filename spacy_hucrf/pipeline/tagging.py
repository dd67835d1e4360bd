"""spaCy's contract for a pipe: its settings, and tagging. docs/component.md describes them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..base.errors import HucrfError
from ..model.features.subwords import REQUIREMENT
from ..model.features.templates import attributes_of, parse_templates
from ..model.features.token_attributes import is_annotation
from ..model.hucrf import Hucrf
from ..model.rules.matcher import Rules
from ..model.targets import Nested
from ..model.text.absent import tokenised
from . import confidence, inspection, intents, scoring
from .annotation import Annotation
from .cautions import warn_if_boxed_in
from .settings import check_ranges, checked_target
from .states import States
from .stream import jobs
from .wordlists import tag_words

if TYPE_CHECKING:
    from .encoder import Encoder
    from .frozen import FrozenLayers


class TaggingPipe(Pipe):
    """`HucrfTagger` adds training and saving."""

    split_lines = False
    rules: Rules | None = None
    _told_boxed_in = False
    _tokenizer: Callable[[str], Doc] | None = None

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        target: str,
        templates: list[str] | None,
        patterns: dict[str, str],
        hidden: int,
        trainer: dict[str, Any],
        encoder: Model | None,
        update_encoder: bool,
        overwrite: bool,
        spans_key: str | None,
        incorrect_spans_key: str | None,
        annotated_labels: list[str] | None,
        confidence: bool,
        threads: int,
        scorer: Callable | None,
        tokenizer: Callable[[str], Doc] | None = None,
        split_lines: bool = False,
        intents: bool = False,
        intent_threshold: float = 0.0,
    ) -> None:
        of_entities = spans_key, incorrect_spans_key, annotated_labels, intents
        target = checked_target(target, *of_entities)
        check_ranges(hidden, trainer, threads, intent_threshold)
        self.vocab, self.name, self.target, self.scorer = vocab, name, target, scorer
        self.overwrite, self.threads = overwrite, threads
        self.learns_intents, self.intent_threshold = intents, intent_threshold
        self.incorrect_spans_key, self.annotated_labels = incorrect_spans_key, annotated_labels
        self.confidence, self.split_lines = confidence, split_lines
        self._templates = parse_templates([target.templates] if templates is None else templates)
        self.patterns, self._hidden, self._trainer = dict(patterns), hidden, dict(trainer)
        self._tokenizer = tokenizer  # for the entries of `set_lexicon`
        self._labels: list[str] = []
        self._crf: Hucrf | None = None
        self.encoder: Encoder | None = None
        if encoder is not None:
            from . import encoder as encoders

            self.encoder = encoders.Encoder(encoder, update_encoder)
        # θ has its own sparse updates, so an encoder is all that there is for thinc's optimizer.
        self.model = self.encoder.model if self.encoder else None

    @property
    def name(self) -> str:
        return Pipe.name.__get__(self)  # type: ignore[attr-defined]

    @name.setter
    def name(self, name: str) -> None:
        """A pipeline sets this as it takes the tagger in, and tells a sourced one nothing else."""
        Pipe.name.__set__(self, name)  # type: ignore[attr-defined]
        caller = sys._getframe(1).f_locals.get("self")
        if isinstance(caller, Language):
            self.vocab = caller.vocab
            if self._crf:
                self.states.add_strings(self.vocab)

    @property
    def is_trainable(self) -> bool:
        return True

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._labels)

    @property
    def intents(self) -> tuple[str, ...]:
        return self._crf.intents if self._crf else ()

    @property
    def spans_key(self) -> str | None:
        return self.target.key

    @property
    def label_data(self) -> list[str]:  # type: ignore[override]
        return list(self._labels)

    @property
    def requires(self) -> list[str]:
        """What must be set on a Doc before it is tagged, such as `token.tag`."""
        templates = self._crf.featurizer.templates if self._crf else self._templates
        return [f"token.{name}" for name in attributes_of(templates) if is_annotation(name)]

    @property
    def requirements(self) -> list[str]:
        """The packages that this model needs for tagging, besides ours."""
        if self.frozen_layers:
            from .frozen import REQUIREMENTS

            return REQUIREMENTS
        return [REQUIREMENT] if self.crf.featurizer.subwords else []

    @property
    def frozen_layers(self) -> list["FrozenLayers"]:
        """The transformers in its encoder."""
        return self.encoder.frozen if self.encoder else []

    @property
    def needs_docs(self) -> bool:
        return bool(self.encoder or (self.rules and self.rules.needs_docs))

    def keep_layers(self) -> None:
        """Keep what its transformers compute in their `cache`, as training does."""
        for layers in self.frozen_layers:
            layers.keep()

    @property
    def confidence(self) -> bool:
        return self._confidence

    @confidence.setter
    def confidence(self, wanted: bool) -> None:
        self._confidence = wanted
        if wanted:
            confidence.register(self.name)

    @property
    def crf(self) -> Hucrf:
        if self._crf is None:
            raise HucrfError(
                f"The component '{self.name}' has not been trained. Load a trained pipeline, or "
                "call `nlp.initialize(lambda: examples)` and then `nlp.update`."
            )
        self._crf.featurizer.extractor.splits_lines = self.split_lines
        return self._crf

    def _adopt(self, model: Hucrf) -> None:
        self._crf, self._labels = model, list(model.scheme.labels)
        self.states = States(self.target, model.scheme, self.vocab)
        if model.intents:
            intents.register(self.name)

    def __call__(self, doc: Doc) -> Doc:
        self._finish([doc], lambda: self._tag([doc]))
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs, wait in jobs(stream, batch_size, self.threads, self._tag):
            yield from self._finish(docs, wait)

    def _tag(self, docs: list[Doc]) -> bool:
        """Returns whether existing annotation constrained the result."""
        self.set_annotations(docs, annotation := self.predict(docs))
        return annotation.existing is not None

    def _finish(self, docs: list[Doc], tag: Callable[[], bool]) -> list[Doc]:
        try:
            if tag() and self.target.spans and not self._told_boxed_in:
                self._told_boxed_in = warn_if_boxed_in(self)
        except Exception as error:
            self.get_error_handler()(self.name, self, docs, error)
            return []
        return docs

    def predict(self, docs: Iterable[Doc]) -> Annotation:
        """Decode without changing the Docs. Pass the result to `set_annotations`."""
        docs, vocab = list(docs) or [Doc(self.vocab)], self.vocab
        predictor = self.crf.predictor
        for doc in docs:
            if not isinstance(doc, Doc):
                raise HucrfError(
                    f"'{self.name}' takes a Doc, not {type(doc).__name__}. Make one with "
                    "`nlp.make_doc(text)`."
                )
            if tokenised(doc).vocab is not vocab:  # two pipelines may share a tagger
                vocab = doc.vocab
                self.states.add_strings(vocab)
        keep_existing = not self.overwrite and self.target.sets_tokens
        return Annotation(
            docs,
            predictor,
            self.states,
            self.encoder,
            rules=self.rules,
            keep_existing=keep_existing,
            with_probabilities=self._confidence,
        )

    def set_annotations(self, docs: Iterable[Doc], annotation: Annotation) -> None:
        annotation.docs = list(docs) or annotation.docs
        if self.target.sets_tokens:
            annotation.write(self.overwrite)
        if self.target.key:
            annotation.write_spans(self.target.key)
        if isinstance(self.target, Nested) and annotation.existing:  # some may have other labels
            for doc in annotation.docs:
                spans = sorted(self.target.spans_of(doc), key=lambda x: (x.start, -x.end))
                doc.spans[str(self.target.key)] = spans
        if annotation.prediction.intents is not None:
            intents.store(annotation.docs, annotation.prediction, self.name, self.intent_threshold)
        if self._confidence:
            confidence.store(annotation, self.name)
        else:
            confidence.forget(annotation.docs, self.name)

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """Labels (IOB2 for entities) for lists of words, each tagged on its own, without Docs."""
        if self.needs_docs:
            has = "an encoder, which needs" if self.encoder else "token patterns, which need"
            raise HucrfError(f"'{self.name}' has {has} Docs. Use `nlp.pipe`.")
        return tag_words(self.crf.predictor, self.states, self.rules, sentences, self.vocab)

    def nbest(self, doc: Doc, n: int = 5) -> list[inspection.Reading]:
        """The n most probable label sequences, best first. Existing annotation constrains them."""
        return inspection.readings(self.predict([doc]), n)

    def explain(self, doc: Doc, top: int = 5) -> list[inspection.Explanation]:
        """For each word, the features that moved its label most."""
        return inspection.explanations(self.predict([doc]), top)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = [scoring.judgeable(example, self.target) for example in examples]
        if self.scorer is not None:
            own = {"labels": self.labels, "spans_key": self.spans_key}
            return scoring.call(self.scorer, examples, own, kwargs)
        of_intents = {}
        if self.intents:
            ours = [scoring.on_intents(example, self.intents) for example in examples]
            of_intents = scoring.intent_scores(ours, self.target)
        return self.target.scores(examples) | of_intents
