"""A model's states, as they are read from and written to a `Doc`'s arrays."""

from collections.abc import Callable

import numpy as np
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE, IDS, ORTH, SENT_START
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..base.errors import HucrfError
from ..kernels._features import Batch, any_bits
from ..model.scheme import INSIDE, LAST, OUT, Scheme
from ..model.targets import Target
from .gold import IOB_BEGIN, IOB_INSIDE, IOB_OUT, label_indices


def checked_label(label: object, target: Target, vocab: Vocab) -> str:
    if not isinstance(label, str) or not label:
        raise HucrfError(f"A label must be a string that is not empty, not {label!r}.")
    if fault := target.fault(label):
        raise HucrfError(f'{fault} For any other tag set, use target = "tag".')
    return target.spelt(label, vocab)


def label_name(values: list[int], vocab: Vocab) -> str:
    """A token's output values as a tag, or in IOB2."""
    label = vocab.strings[values[-1]]
    if len(values) == 1:
        return label
    return f"{'B' if values[0] == IOB_BEGIN else 'I'}-{label}" if label else "O"


class States:
    """A scheme's states as values of token attributes.

    inputs: the attributes to read: the word, the sentence start, and what is set already
    outputs: the attributes to write, with their `values` for each state
    gaps: their values for white space before each state, then at the end of the text
    """

    def __init__(self, target: Target, scheme: Scheme, vocab: Vocab) -> None:
        self.scheme = scheme
        self.strings = scheme.labels if scheme.spans else [*scheme.labels, target.space_label]
        self.label_ids = self.add_strings(vocab)[: len(scheme.labels)]
        ids = np.append(self.label_ids, np.uint64(0))[scheme.label_of]
        if scheme.spans:
            self.outputs = [ENT_IOB, ENT_TYPE]
            iob = np.select([scheme.role == OUT, scheme.opens], [IOB_OUT, IOB_BEGIN], IOB_INSIDE)
            self.values = np.column_stack([iob.astype(np.uint64), ids])
            within = np.isin(scheme.role, (INSIDE, LAST)) * np.arange(scheme.K)
            self.gaps = self.values[np.append(within, 0)]
        else:
            self.outputs = [IDS[target.columns[0]]]
            self.values = ids[:, None].copy()
            space = vocab.strings[target.space_label]
            self.gaps = np.full((scheme.K + 1, 1), space, np.uint64)
        rows = np.vstack([self.values, self.gaps]).tolist()
        self._names = np.array([label_name(row, vocab) for row in rows], object)
        self.inputs = [ORTH, SENT_START, self.outputs[0]]
        # Like `ner`, we keep entities and blocked tokens (odd IOB values) but not an existing O.
        self._existing_bits = 1 if scheme.spans else 2**64 - 1

    def add_strings(self, vocab: Vocab) -> np.ndarray:
        add: Callable[..., int] = vocab.strings.add  # spaCy's stub lacks `allow_transient`
        return np.array([add(label, allow_transient=False) for label in self.strings], np.uint64)

    def names(self, batch: Batch, path: np.ndarray) -> list[str]:
        """A path as a label for each input token."""
        rows = np.arange(len(self._names), dtype=np.uint64)[:, None]
        K = self.scheme.K
        return self._names[batch.spread(path, rows[:K], rows[K:])[:, 0]].tolist()

    def clear_links(self, doc: Doc) -> None:
        """Drop the ids of entities that are about to be overwritten."""
        if self.scheme.spans:
            zeros = np.zeros((len(doc), 2), np.uint64)
            doc.from_array([ENT_ID, ENT_KB_ID], zeros)  # type: ignore[arg-type]

    def any_set(self, tokens: np.ndarray) -> bool:
        """tokens: rows of `inputs`"""
        return any_bits(tokens, 2, self._existing_bits)

    def existing(self, docs: list[Doc]) -> tuple[np.ndarray, np.ndarray]:
        """Whether each token is set already, and its values."""
        arrays = [doc.to_array(self.outputs) for doc in docs if len(doc)]
        values: np.ndarray = np.concatenate(arrays).reshape(-1, len(self.outputs))
        return values[:, 0] & np.uint64(self._existing_bits) != 0, values

    def constrain(
        self, batch: Batch, existing: np.ndarray, values: np.ndarray, emissions: np.ndarray
    ) -> None:
        """Mask `emissions` by what is set already.

        An entity that the chain cannot hold (with a label that it lacks, or across a sentence
        start) is decoded as O, so that no prediction overlaps it, and is put back afterwards.
        """
        scheme, origins = self.scheme, batch.origins
        fixed = existing[origins]
        states = label_indices(values[origins, -1], self.label_ids)
        if scheme.spans and len(origins):
            entity = np.cumsum(values[:, 0] != IOB_INSIDE)[origins]
            begins = np.diff(entity, prepend=-1) > 0
            starts = batch.bounds[:-1]
            crossing = np.isin(entity, entity[starts[~begins[starts]]])
            states = scheme.states(np.where(fixed & ~crossing, states, -1), begins)
            # Nor may a prediction run on across set white space, which the chain does not see.
            fenced = ~fixed & (np.diff(np.cumsum(existing)[origins], prepend=0) > 0)
            emissions[fenced] += scheme.mask_rows(scheme.legal.start[None])
        fixed &= states >= 0
        emissions[fixed] += scheme.masks[states[fixed]]
