"""Whether a tokenizer would cut plain text into the tokens that labelled data has."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest

from spacy.tokens import Doc, Span

from ...base.errors import HucrfError
from ..targets import LABEL_COLUMNS

ENOUGH = 0.65  # of the tokens. Of Chinese words, characters give 0.5 and a segmenter 0.8.
_DOCS, _TOKENS = 100, 60  # in the sample, and of each Doc
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3001-\u9fff\uf900-\ufaff\uff01-\uff60]")
_HAN, _KANA = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3040-\u30ff]")
_CLOSING = set(".,;:!?")
_ANNOTATION = ["SENT_START", *LABEL_COLUMNS]
_USE_JIEBA = (
    "For Chinese words, run `pip install jieba`, and give [nlp.tokenizer] the two lines "
    '@tokenizers = "spacy.zh.ChineseTokenizer" and segmenter = "jieba".'
)


class Sample:
    """Some labelled text as people write it: a file of tokens seldom says where spaces were."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        chosen = docs[:: max(1, len(docs) // _DOCS)]
        n_tokens = _TOKENS * max(1, _DOCS // max(1, len(chosen)))
        self._texts = [_probe(doc[:n_tokens]) for doc in chosen]

    @property
    def is_chinese(self) -> bool:
        text = "".join(text for text, _ in self._texts)
        return len(_HAN.findall(text)) > len(text) / 4 + 10 * len(_KANA.findall(text))

    def agreement(self, tokenizer: Callable[[str], Doc]) -> float:
        """The share of its tokens that the tokenizer gives."""
        found = sum(
            len(gold & {(token.idx, len(token)) for token in tokenizer(text)})
            for text, gold in self._texts
        )
        return found / total if (total := sum(len(gold) for _, gold in self._texts)) else 1.0

    def check(self, tokenizer: Callable[[str], Doc]) -> None:
        if (agreement := self.agreement(tokenizer)) < ENOUGH:
            is_untried = self.is_chinese and getattr(tokenizer, "segmenter", "") != "jieba"
            raise refusal(agreement, _USE_JIEBA * is_untried)


def refusal(agreement: float, cure: str = "") -> HucrfError:
    cure = cure or "Check the language, or name a tokenizer of the data's kind in [nlp.tokenizer]."
    return HucrfError(
        f"The tokenizer gives only {agreement:.0%} of the labelled data's tokens, so the model "
        f"would do badly on plain text. {cure}\n"
        "If the model is only to tag text that is tokenised already, put @tokenizers = "
        '"spacy_hucrf.NoTokenizer.v1" alone in the config\'s [nlp.tokenizer].'
    )


def as_written(doc: Doc) -> Doc:
    """Without the spaces that a file of tokens has put between words of an unspaced script."""
    if not (_UNSPACED.search(doc.text) and _is_spaced_out(doc[:])):
        return doc
    words = [token.text for token in doc]
    spaces = [not _UNSPACED.search(a[-1] + b[0]) for a, b in pairwise(words)]
    written = Doc(doc.vocab, words, [*spaces, False], user_data=dict(doc.user_data))  # type: ignore[arg-type]
    written.cats = doc.cats
    for key, group in doc.spans.items():
        written.spans[key] = [Span(written, span.start, span.end, span.label) for span in group]
    return written.from_array(_ANNOTATION, doc.to_array(_ANNOTATION))  # type: ignore[arg-type]


def _is_spaced_out(span: Span) -> bool:
    return all(token.whitespace_ for token in span[:-1])


def _probe(span: Span) -> tuple[str, set[tuple[int, int]]]:
    """Its text, and the offset and length of each token that is not blank."""
    is_spaced_out, text, places = _is_spaced_out(span), "", set()
    for token, following in zip_longest(span, span[1:]):
        if not token.is_space:
            places.add((len(text), len(token)))
        joined = following is not None and (
            following.text in _CLOSING or _UNSPACED.search(token.text[-1] + following.text[0])
        )
        text += token.text if joined and is_spaced_out else token.text_with_ws
    return text, places
