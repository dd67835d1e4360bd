"""A language's tokenizer, or an error that says which codes there are."""

import spacy
from spacy.language import Language

from ..errors import HucrfError


def blank(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except (ImportError, AttributeError) as error:
        raise HucrfError(
            f"spaCy cannot tokenise the language {lang!r}. Give --lang a code such as en, or xx "
            f"for any language written with spaces. spaCy says: {error}"
        ) from None
