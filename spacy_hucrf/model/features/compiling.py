"""From templates to the tables that the extractor loops over."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.errors import HucrfError
from ...base.storage import Arrays
from ...kernels import _features as kernel
from ...kernels._features import Extractor
from ...kernels._table import Table, hash_strings
from .templates import Template, attributes_of
from .token_attributes import LINE_START, is_token_attribute

DENSE = ("vector", "pipeline_vector", "subword_vector")
PHRASE = "phrase"  # the columns that lexicons read


class Compiled(NamedTuple):
    by_view: list[list[Template]]  # those that read one word
    token_templates: list[Template]  # the others, flags last
    dense_rows: dict[Template, slice]  # of the projections
    extractor: Extractor


def compile_templates(
    templates: Sequence[Template],
    flags: Collection[Template],
    columns: Mapping[str, range],
    vector_columns: Mapping[str, range],
    lexicons: Mapping[str, Arrays],
    given: Sequence[str],
) -> Compiled:
    """columns, vector_columns: where each attribute is among a cached word's values and vectors"""
    one_word = [t for t in templates if t.of_one_word]
    views = dict.fromkeys(t[0].view for t in one_word)
    by_view = [[t for t in one_word if t[0].view == view] for view in views]
    features: list[tuple[int, int]] = []
    dense: list[tuple[int, int, int]] = []
    runs, dense_rows, n_dense = [], {}, 0
    for view, own in zip(views, by_view, strict=True):
        first_feature, first_dense = len(features), len(dense)
        for template in own:
            if (name := template[0].attribute) in DENSE:
                span = vector_columns[name]
                dense.append((span.start, n_dense, len(span)))
                dense_rows[template] = slice(n_dense, n_dense + len(span))
                n_dense += len(span)
            else:
                features += [(_seed(template), column) for column in columns[name]]
        runs.append((*view, first_feature, len(features), first_dense, len(dense)))

    others = sorted((t for t in templates if not t.of_one_word), key=flags.__contains__)
    has_line_starts = LINE_START in attributes_of(others)
    of_token = [*(f"lexicon:{name}" for name in lexicons), *[LINE_START] * has_line_starts, *given]
    parts: list[tuple[bool, int, int, bool]] = []
    token_templates = []
    for template in others:
        token_templates.append((_seed(template), len(parts), len(parts) + len(template)))
        parts += [
            (*_column(name, columns, of_token), view.low, template in flags)
            for name, view in template
        ]
    extractor = Extractor(
        views=np.array(runs, kernel.VIEW),
        features=np.array(features, kernel.FEATURE),
        dense=np.array(dense, kernel.DENSE),
        token_templates=np.array(token_templates, kernel.TOKEN_TEMPLATE),
        parts=np.array(parts, kernel.PART),
        lexicons=lexicon_tables(lexicons),
        phrase_column=columns[PHRASE].start if lexicons else 0,
        has_line_starts=has_line_starts,
        n_given=len(given),
    )
    return Compiled(by_view, others, dense_rows, extractor)


def lexicon_tables(lexicons: Mapping[str, Arrays]) -> list[tuple[Table, Table, bool]]:
    return [
        (Table(each["beginnings"]), Table(each["phrases"]), True)
        if "phrases" in each
        else (Table(each["prefixes"]), Table(each["entries"]), False)
        for each in lexicons.values()
    ]


def _seed(template: Template) -> int:
    return int(hash_strings([str(template)])[0])


def _column(name: str, columns: Mapping[str, range], of_token: list[str]) -> tuple[bool, int]:
    """Whether an attribute is the token's or its word's, and its place among those."""
    if name in of_token:
        return True, of_token.index(name)
    if is_token_attribute(name):
        raise HucrfError(
            f"A template uses {name}. Name its file in `lexicons`, under "
            "[initialize.components.hucrf_tagger]."
        )
    if name in DENSE or len(columns[name]) != 1:
        raise HucrfError(f"'{name}' has many values, so it cannot join a conjunction.")
    return False, columns[name].start
