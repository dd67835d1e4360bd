"""spaCy's contract for a trainable pipe: training and saving."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples

from ..base import storage
from ..base.errors import HucrfError, warn
from ..corpus.lexicons import checked_entries, read_entries
from ..model.compact import compacted
from ..model.credits import borrowed
from ..model.features.lexicon import hash_lexicon
from ..model.features.token_attributes import spell_from
from ..model.hucrf import Hucrf
from ..model.intents import intent_counts, intent_of
from ..model.predictor import Temperatures
from ..model.rules.matcher import Rules
from ..model.scheme import Scheme, check_size
from ..model.settings import WITH_INTENTS, TrainerSettings
from . import confidence, stored
from .annotation import Annotation
from .cautions import LostGold, Unvarying
from .gold import Gold, collect_labels, depth_of, label_indices, negative_spans, read_gold
from .intents import checked_intents
from .intents import fit_temperature as fit_intents
from .learning import learn
from .resources import read_resources
from .rules import overruled
from .states import checked_label
from .stored import MODEL_FILE
from .survey import fitted_to_lexicons, random_state_kept
from .tagging import TaggingPipe
from .unmarked import Unmarked

if TYPE_CHECKING:
    from .rehearsal import Rehearsal


class HucrfTagger(TaggingPipe):
    """Tags with a hidden-unit CRF. Make it with `nlp.add_pipe("hucrf_tagger")`."""

    credits: Sequence[dict[str, str]] = ()  # they stay with the model, if it is sourced
    _rehearsal: "Rehearsal | None" = None
    _unmarked: Unmarked | None = None

    def _start(self, model: Hucrf) -> None:
        self._adopt(model)
        self._lost_gold = LostGold(self.name, self.target, model.featurizer.normalises)
        self._unvarying, self._unmarked = Unvarying(self.name, self.requires), None

    def _keep_labels(self) -> None:
        """From now on the data may be other than that which the model learned its labels from."""
        if self.target.spans and self.crf.trained_labels:
            self._unmarked = self._unmarked or Unmarked(self.name)

    # Training

    def initialize(  # type: ignore[override]
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        intents: list[str] | None = None,
        theta: str | Path | None = None,
        clusters: str | Path | None = None,
        lexicons: dict[str, str | Path] | None = None,
        subwords: str | Path | None = None,
        rules: str | Path | None = None,
    ) -> None:
        """Start a new model.

        labels, intents: by default, those of the examples.
        theta: a file from `hucrf pretrain`. Its clusters serve as features too.
        clusters: a folder from `hucrf cluster`, to use in their place or without θ.
        lexicons: a file for each NAME in the templates' `lexicon:NAME`.
        subwords: `hf:MODEL`, a transformer whose input embeddings give every word a vector.
        rules: terms and patterns that it is to find, unless the examples label them otherwise.
        """
        validate_get_examples(get_examples, "HucrfTagger.initialize")
        featurizer, rows = read_resources(
            nlp or Language(self.vocab),
            self._templates,
            self.patterns,
            self._hidden,
            theta=theta,
            clusters=clusters,
            lexicons=lexicons or {},
            subwords=subwords,
        )
        self._crf, self._tokenizer = None, nlp.tokenizer if nlp else self._tokenizer
        if labels is None:
            labels = collect_labels(get_examples(), self.target)
        n_layers, intents = self._heads_for(get_examples, intents)
        self.rules = self._read_rules(Path(rules), labels, get_examples) if rules else None
        for label in [*labels, *(self.rules.labels if self.rules else ())]:
            self.add_label(label)
        if not (self._labels or intents):
            raise HucrfError(
                f"The examples for '{self.name}' have no {self.target} labels. Check `target`, and "
                "pass labelled examples to `nlp.initialize` or call `add_label` first."
            )
        scheme = Scheme(self._labels, self.target.spans)
        seed = random.getrandbits(32)  # `spacy train` and `fix_random_seed` seed this
        n_extra, trainer = 0, (WITH_INTENTS if intents else {}) | self._trainer
        if self.encoder:
            docs = (example.predicted for example in get_examples())
            n_extra = self.encoder.initialize(docs, self.vocab, nlp.meta if nlp else {})
            trainer = self.encoder.trainer | trainer
        settings = TrainerSettings.from_config(trainer)
        more = rows, n_extra, n_layers, intents
        self._start(Hucrf(featurizer, scheme, self._hidden, settings, seed, *more))
        with random_state_kept():  # a reader may shuffle or augment, and a seed gives one model
            self._lost_gold.check(get_examples(), "the training data")
            if lexicons:
                self.crf.settings = fitted_to_lexicons(
                    settings, get_examples(), featurizer.lexicons, lexicons
                )
        self.credits, self._rehearsal = borrowed(nlp.meta) if nlp else [], None

    def _heads_for(
        self, get_examples: Callable[[], Iterable[Example]], intents: list[str] | None
    ) -> tuple[int, list[str]]:
        """The number of layers, and the intents."""
        with random_state_kept():
            n_layers = depth_of((eg.reference for eg in get_examples()), self.target)
            if self.learns_intents and intents is None:
                intents = sorted(intent_counts(eg.reference for eg in get_examples()))
        return n_layers, checked_intents(intents or []) if self.learns_intents else []

    def _read_rules(
        self, path: Path, labels: list[str], get_examples: Callable[[], Iterable[Example]]
    ) -> Rules:
        from ..corpus.rules import read_rules  # tagging does without the readers

        if not self.target.spans:
            raise HucrfError('Rules mark entities, so they need target = "ents".')
        tokenizer = self._tokenizer or Language(self.vocab).make_doc
        rules = Rules.compiled(read_rules(path, labels), tokenizer)
        with random_state_kept():
            return overruled(rules, (eg.reference for eg in get_examples()), self.target)

    def add_label(self, label: str) -> int:
        """Add a label, also to a trained model. Returns 1 if it is new, else 0."""
        label = checked_label(label, self.target, self.vocab)
        if label in self._labels:
            return 0
        if self._crf is None:
            check_size(len(self._labels) + 1, self.target.spans)
            self._labels.append(label)
        else:
            self._crf.grow([label])
            self._adopt(self._crf)
            self._keep_labels()
        return 1

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. `drop` and `sgd` reach only an encoder: see the `trainer` setting."""
        model, losses = self.crf, {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "HucrfTagger.update")
        examples = [example for example in examples if len(example.predicted)]
        if not examples:
            return losses
        gold = self._gold_with_room(examples)
        self._lost_gold.check(examples, "this batch alone")
        self._unvarying.check(examples)
        key = self.incorrect_spans_key
        negatives = negative_spans(examples, key) if key else []
        label_ids, annotated = self.states.label_ids, self.annotated_labels
        step = partial(
            learn, model, examples, gold, label_ids, annotated, negatives, self._unmarked
        )
        if self.encoder is None:
            losses[self.name] += step()
            return losses
        encoded, backprop = self.encoder.begin_update([eg.predicted for eg in examples], drop)
        if backprop is None:
            losses[self.name] += step(encoded)
            return losses
        losses[self.name] += step(encoded, gradient := np.zeros_like(encoded))
        backprop(gradient)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    @property
    def _rehearsal_model(self) -> Any:
        return self._rehearsal

    @_rehearsal_model.setter
    def _rehearsal_model(self, _: object) -> None:
        """`nlp.resume_training` sets this, to a copy of `model`."""
        from .rehearsal import Rehearsal

        self._rehearsal = (
            Rehearsal(self._crf, self.target) if self._crf and not self.model else None
        )

    def rehearse(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learn from the answers that the model gave when `nlp.resume_training` was called."""
        if self._rehearsal is None:
            reason = "it has an encoder" if self.model else "`nlp.resume_training` was not called"
            warn(f"'{self.name}' does not rehearse, since {reason}.")
            return {} if losses is None else losses
        docs = (example.predicted for example in examples)
        return self.update(self._rehearsal.examples(docs, self.split_lines), losses=losses)

    def _gold_with_room(self, examples: list[Example]) -> list[Gold]:
        """For each layer. The model gains the layers, intents and labels that it lacks."""
        model, references = self.crf, [example.reference for example in examples]
        intents = intent_counts(references).keys() - model.intents if self.learns_intents else ()
        layers = max(depth_of(references, self.target) - model.n_layers, 0)
        if intents or layers:
            model.grow((), checked_intents(sorted(intents), len(model.intents)), layers)
            self._adopt(model)
        gold = read_gold(examples, self.target, model.n_layers)
        ids = np.concatenate([x.labels[x.known & (x.labels != 0)] for x in gold])
        new = np.unique(ids[label_indices(ids, self.states.label_ids) < 0]).tolist()
        for label in [*sorted(spell_from(references, new)), *(self.annotated_labels or ())]:
            self.add_label(label)
        return gold

    def finish_update(self, sgd: Any) -> None:
        """Step the encoder, if there is one. `update` has already changed the other weights."""
        if self.encoder and self.encoder.joint:
            self.encoder.model.finish_update(sgd)

    def use_params(self, params: dict) -> AbstractContextManager:
        """The optimizer's averages, for an encoder. The other weights are always averaged."""
        return self.model.use_params(params) if self.model else nullcontext()

    def calibrate(self, examples: Iterable[Example]) -> float:
        """Fit the confidences' temperatures on held-out examples, and return that of the labels."""
        model, examples = self.crf, list(examples)
        validate_examples(examples, "HucrfTagger.calibrate")
        if examples:
            docs = [example.predicted for example in examples]
            found = Annotation(
                docs, model.predictor, self.states, self.encoder, with_probabilities=True
            )
            gold = read_gold(examples, self.target, model.n_layers)
            given = [intent_of(example.reference) for example in examples]
            if model.seen_intents:  # a split may have held out all the examples of one
                given = [name if name in model.seen_intents else None for name in given]
            model.temperatures = Temperatures(
                confidence.fit_temperature(found, gold), fit_intents(found.prediction, given)
            )
        return model.temperatures.labels

    def set_lexicon(
        self,
        name: str,
        entries: Iterable[str] | Path,
        *,
        tokenizer: Callable[[str], Doc] | None = None,
    ) -> None:
        """Replace a lexicon of the trained model with these entries, or with those of a file.

        tokenizer: for the entries, if not that of the pipeline in which the tagger was made
        """
        featurizer = self.crf.featurizer
        if name not in featurizer.lexicons:
            raise HucrfError(
                f"'{self.name}' has no lexicon {name!r}. A model can only use those that it was "
                f"trained with: {', '.join(featurizer.lexicons) or 'none'}."
            )
        texts = (
            read_entries(entries, name) if isinstance(entries, Path) else checked_entries(entries)
        )
        tokenizer = tokenizer or self._tokenizer or Language(self.vocab).make_doc
        featurizer.set_lexicon(name, hash_lexicon(texts, tokenizer))

    def compact(self) -> None:
        """Shrink the model for shipping: 8-bit rows, without the ones that hardly matter."""
        self._adopt(compacted(self.crf))
        self._keep_labels()

    # Saving and loading

    def _dump(self, exclude: Iterable[str]) -> tuple[storage.Meta, storage.Arrays]:
        if self._crf is None or "model" in exclude:
            return {"labels": self._labels, "target": str(self.target)}, {}
        return stored.dump(self._crf, self.target, self.encoder, self.rules, self.credits)

    def _load(
        self, meta: storage.Meta, arrays: storage.Arrays, source: object, exclude: Iterable[str]
    ) -> "HucrfTagger":
        stored.MODEL.check(meta, arrays, source)
        stored.check_fit(meta, arrays, self.name, self.target, bool(self.encoder))
        if "model" in exclude:
            for label in meta["labels"]:
                self.add_label(label)
            return self
        self._crf, self._labels, self.credits = None, meta["labels"], meta.get("credits", [])
        self.rules = stored.rules_in(meta, arrays)
        if arrays:
            self._start(stored.load(meta, arrays, source, self._trainer, self.encoder))
            self._keep_labels()
            # spaCy doubles each $ in a config that it saves.
            for name, pattern in self.crf.featurizer.patterns.items():
                if self.patterns.get(name, "").replace("$", "") == pattern.replace("$", ""):
                    self.patterns[name] = pattern
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.dumps("model", *self._dump(exclude))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "HucrfTagger":
        source = f"The data for '{self.name}'"
        return self._load(*storage.loads(data, "model", source), source, exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.write(Path(path) / MODEL_FILE, "model", *self._dump(exclude))
        if self.encoder and self._crf and "model" not in exclude:
            self.encoder.save_weights(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "HucrfTagger":
        file = Path(path) / MODEL_FILE
        self._load(*storage.read(file, "model"), file, exclude)
        if self.encoder and self._crf and "model" not in exclude:
            self.encoder.load_weights(Path(path))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        rebuilt = ("_crf", "states", "_lost_gold", "_unvarying", "_rehearsal", "rules")
        state = {key: x for key, x in vars(self).items() if key not in rebuilt}
        if self._crf and not self._crf.featurizer.lexicons:
            state["_tokenizer"] = None
        return _unpickle, (type(self), self.name, state, self.to_bytes())


def _unpickle(cls: type[HucrfTagger], name: str, state: dict[str, Any], data: bytes) -> HucrfTagger:
    tagger = cls.__new__(cls)
    tagger.name = name  # a C field of Pipe, so not among the vars
    vars(tagger).update(state)
    tagger.confidence = tagger.confidence  # extensions are registered in each process
    return tagger.from_bytes(data)
