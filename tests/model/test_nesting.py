import numpy as np
import pytest
from spacy.tokens import Doc, Span
from spacy.util import filter_spans
from spacy.vocab import Vocab

from spacy_hucrf.model.nesting import drop_strays, in_layers
from spacy_hucrf.model.scheme import Scheme

SCHEME, SIZE = Scheme(["A", "B"], spans=True), 12


def path_of(spans):
    labels, begins = np.full(SIZE, -1), np.zeros(SIZE, bool)
    for start, end, label in spans:
        labels[start:end], begins[start] = "AB".index(label), True
    return SCHEME.states(labels, begins).astype(np.int32)


@pytest.mark.parametrize("seed", range(30))
def test_layers_hold_every_span_once_and_decoding_would_keep_them(seed):
    rng = np.random.default_rng(seed)
    edges = (sorted(rng.choice(SIZE + 1, 2, replace=False).tolist()) for _ in range(7))
    spans = sorted((*own, str(rng.choice(["A", "B"]))) for own in edges)

    layers = in_layers(spans)

    assert sorted(span for layer in layers for span in layer) == sorted(set(spans))
    doc = Doc(Vocab(), ["a"] * SIZE)
    longest = filter_spans([Span(doc, *span) for span in spans])
    assert layers[0] == [(x.start, x.end, x.label_) for x in longest]
    paths = list(map(path_of, layers))
    for depth in range(1, len(layers)):
        drop_strays(paths[depth], paths[:depth], SCHEME)
        assert paths[depth].tolist() == path_of(layers[depth]).tolist()


@pytest.mark.parametrize(
    ("span", "is_kept"),
    [
        ((3, 4, "A"), True),
        ((2, 5, "B"), True),
        ((4, 6, "B"), True),  # it crosses
        ((2, 5, "A"), False),  # the same again
        ((6, 7, "A"), False),  # within nothing
        ((1, 5, "B"), False),  # longer than the one above
    ],
)
def test_strays(span, is_kept):
    path = path_of([span, (9, 10, "B")])
    drop_strays(path, [path_of([(2, 5, "A"), (8, 11, "A")])], SCHEME)
    assert path.tolist() == path_of([*[span] * is_kept, (9, 10, "B")]).tolist()
