"""What a new model is made from besides its examples: θ, clusters, lexicons and vectors."""

from collections.abc import Mapping
from pathlib import Path

from spacy.language import Language

from ..base.errors import HucrfError
from ..corpus.lexicons import read_entries
from ..kernels._rows import FrozenRows
from ..model.credits import add_credit
from ..model.features.featurizer import Featurizer
from ..model.features.lexicon import hash_lexicon
from ..model.features.subwords import DEFAULT_TEMPLATE, REQUIREMENT, SubwordTable
from ..model.features.templates import Template, attributes_of, parse_templates
from ..model.features.vectors import check_finite
from ..model.features.words import WordTable
from ..model.files import Theta


def read_resources(
    nlp: Language,
    templates: list[Template],
    patterns: dict[str, str],
    hidden: int,
    *,
    theta: str | Path | None,
    clusters: str | Path | None,
    lexicons: Mapping[str, str | Path],
    subwords: str | Path | None,
) -> tuple[Featurizer, FrozenRows | None]:
    """The features and the pre-trained rows that `HucrfTagger.initialize`'s arguments name."""
    used = attributes_of(templates)
    for name in lexicons:
        if f"lexicon:{name}" not in used:
            raise HucrfError(
                f"No template reads the lexicon '{name}'. Add \"lexicon:{name}[0]\" to "
                "`templates`, or remove the lexicon."
            )
    start = Theta.read(Path(theta), templates, patterns, hidden) if theta else None
    words, rows = (start.words, start.rows) if start else (None, None)
    if clusters:
        words = WordTable.from_clusters(Path(clusters))
    if subwords and "subword_vector" not in used:
        templates = [*templates, *parse_templates([DEFAULT_TEMPLATE])]
    featurizer = Featurizer(
        templates,
        patterns,
        words,
        {
            name: hash_lexicon(read_entries(Path(path), name), nlp.make_doc)
            for name, path in lexicons.items()
        },
        nlp.vocab.vectors.shape[1],
        _borrow_subwords(nlp, str(subwords)) if subwords else None,
    )
    if featurizer.pipeline_width:
        check_finite(nlp.vocab.vectors)
    return featurizer, rows


def _borrow_subwords(nlp: Language, name: str) -> SubwordTable:
    from ..model.hub.embeddings import subword_table
    from ..model.hub.model import find_model

    model = find_model(name, "subwords")
    table = subword_table(model)
    add_credit(nlp.meta, model.credit, "subword vectors")
    needed = [*nlp.meta.get("requirements", ()), REQUIREMENT]  # for `spacy package`
    nlp.meta["requirements"] = list(dict.fromkeys(needed))
    return table
