"""`nlp.rehearse`: learning again what the model said when its training was resumed."""

from collections.abc import Iterable

from spacy.tokens import Doc
from spacy.training import Example

from ..model.features.token_attributes import unannotated
from ..model.files import dump_model, load_model
from ..model.hucrf import Hucrf
from ..model.targets import ANNOTATED_LABELS, Target
from .annotation import Annotation
from .states import States


class Rehearsal:
    def __init__(self, model: Hucrf, target: Target) -> None:
        self._model, self._target = load_model(*dump_model(model)), target

    def examples(self, docs: Iterable[Doc], split_lines: bool) -> list[Example]:
        """With the old model's answers, whose O says nothing of any label that it lacks."""
        model = self._model
        if not (docs := [doc for doc in docs if len(doc)]):
            return []
        model.featurizer.extractor.splits_lines = split_lines
        annotation = Annotation(
            docs, model.predictor, States(self._target, model.scheme, docs[0].vocab)
        )
        annotation.docs = references = [unannotated(doc) for doc in docs]
        annotation.write()
        if self._target.nests:
            annotation.write_spans(str(self._target.key))
        found = annotation.prediction.intent_probabilities()
        for reference, (cats, _) in zip(references, found, strict=False):
            reference.cats = cats
        for reference in references if model.scheme.spans else ():
            reference.user_data[ANNOTATED_LABELS] = list(model.scheme.labels)
        return list(map(Example, docs, references))
