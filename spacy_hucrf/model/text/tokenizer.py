"""`spacy_hucrf.Tokenizer.v1`: a language's own tokenizer, made faster if it is one of rules."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy import registry, util
from spacy.language import DEFAULT_CONFIG, Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ._splitter import Splitter
from .absent import AbsentTokenizer
from .patterns import METHODS, Patterns

BLOCK = {"@tokenizers": "spacy_hucrf.Tokenizer.v1"}  # of a config
SPACYS_BLOCK = DEFAULT_CONFIG["nlp"]["tokenizer"]


class CachingTokenizer(Tokenizer):
    """The same rules, files and tokens as spaCy's. It remembers how it split each chunk."""

    _splitter: Splitter | None = None

    @property
    def splitter(self) -> Splitter:
        if self._splitter is None:
            self._splitter = Splitter(Patterns.of(self))
        return self._splitter

    def __call__(self, string: str) -> Doc:
        vocab = self.vocab
        lasting = None if vocab.in_memory_zone else vocab.strings
        words, spaces, norms = self.splitter.for_doc(string, lasting)
        doc = Doc(vocab, words, spaces)  # type: ignore[arg-type]
        for i, norm in norms:
            doc[i].norm_ = norm
        return doc

    def add_special_case(self, string: str, substrings: Iterable[dict]) -> None:
        """The splitter reads the cases later, by when the caller may have changed its dicts."""
        super().add_special_case(string, list(map(dict, substrings)))

    def _flush_cache(self) -> None:
        """spaCy calls this at every change of the rules."""
        self._splitter = None
        super()._flush_cache()


def accelerated(tokenizer: Any) -> Any:
    """Ours with the same rules in place of spaCy's. Any other tokenizer stays as it is."""
    if type(tokenizer) is not Tokenizer:
        return tokenizer
    settings = {name: getattr(tokenizer, name) for name in (*METHODS, "rules", "faster_heuristics")}
    return CachingTokenizer(tokenizer.vocab, **settings)


@registry.tokenizers("spacy_hucrf.Tokenizer.v1")
def create_tokenizer() -> Callable[[Language], Callable[[str], Doc]]:
    return _make


@registry.tokenizers("spacy_hucrf.Whitespace.v1")
def create_whitespace_tokenizer() -> Callable[[Language], Callable[[str], Doc]]:
    return lambda nlp: CachingTokenizer(nlp.vocab, {})


@registry.tokenizers("spacy_hucrf.NoTokenizer.v1")
def create_no_tokenizer() -> Callable[[Language], Callable[[str], Doc]]:
    message = (
        "This pipeline has no tokenizer, so it cannot read plain text. Give Docs, lists of words "
        "or a .spacy file, with tokens like those of its training data."
    )
    return lambda nlp: AbsentTokenizer(nlp.vocab, {}, message)


def _make(nlp: Language) -> Callable[[str], Doc]:
    if (block := nlp.default_config["nlp"]["tokenizer"]) != SPACYS_BLOCK:
        try:
            return registry.resolve({"tokenizer": block})["tokenizer"](nlp)
        except ImportError as error:
            settings = {name: x for name, x in block.items() if not name.startswith("@")}
            message = (
                f"Plain text in the language {nlp.lang!r} needs a tokenizer that is not installed. "
                f"Install it, or give text that is tokenised already. spaCy says: {error}"
            )
            return AbsentTokenizer(nlp.vocab, settings, message)
    own = nlp.Defaults
    return CachingTokenizer(
        nlp.vocab,
        own.tokenizer_exceptions,
        util.compile_prefix_regex(own.prefixes).search if own.prefixes else None,
        util.compile_suffix_regex(own.suffixes).search if own.suffixes else None,
        util.compile_infix_regex(own.infixes).finditer if own.infixes else None,
        own.token_match,
        own.url_match,
    )
