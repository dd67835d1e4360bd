"""Our tokenizer against spaCy's."""

import pickle
import pkgutil
import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokenizer import Tokenizer

from spacy_hucrf.model.spelling import normalise
from spacy_hucrf.model.text.gates import ASTRAL, EDGE, gate_of
from spacy_hucrf.model.text.tokenizer import BLOCK, SPACYS_BLOCK, CachingTokenizer, accelerated

LANGUAGES = [
    module.name
    for module in pkgutil.iter_modules(spacy.lang.__path__)
    if module.ispkg
    and spacy.util.get_lang_class(module.name).default_config["nlp"]["tokenizer"] == SPACYS_BLOCK
]
BITS = [
    *"   \n\t\u00a0.,:;!?-–—/'’\"()[]<>*$€%+=_…😀éЖ字aAbs80",
    *("  ", " \n ", "...", "--", "'s", "n't", "km", "US$", "°C", "3.5", "word", "Name", "ORG"),
    *("http://a.org/b-c", "www.a.com", "me@a.org", "\U00020000"),
]


def ours(lang="en"):
    return spacy.blank(lang, config={"nlp": {"tokenizer": BLOCK}})


def tokens(doc):
    return doc.to_array(["ORTH", "IDX", "SPACY", "NORM"]).tolist()


def texts_for(tokenizer, n):
    """Special cases, whole and in parts, among affixes and every kind of gap."""
    rng, cases = random.Random(0), sorted(tokenizer.rules) or ["a"]
    spaced = [case for case in cases if " " in case] or cases
    rules = (tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer)
    letters = "".join(rule.__self__.pattern for rule in rules if rule)
    short = [x.replace("\\", "") for x in letters.split("|") if len(x) < 8] or ["a"]
    pools = [BITS, BITS, [" "], cases, spaced, short, letters or "a"]
    for _ in range(n):
        parts = [rng.choice(rng.choice(pools)) for _ in range(rng.randrange(14))]
        parts = [" ".join(x) if rng.random() < 0.05 else x.strip("^$") or x for x in parts]
        if normalise(text := "".join(parts)) == text:
            yield text


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_language_with_rules_gets_spacys_tokens(lang):
    plain = spacy.blank(lang).tokenizer
    fast = accelerated(plain)
    texts = list(texts_for(plain, 400))
    docs = list(map(plain, texts))
    for text, doc in zip(texts, docs, strict=True):
        assert tokens(fast(text)) == tokens(doc), text
    found = fast.splitter.split(texts)
    assert found.lengths == list(map(len, docs))
    assert found.spell(found.keys.tolist()) == [token.text for doc in docs for token in doc]
    extents = [[token.idx, token.idx + len(token)] for doc in docs for token in doc]
    assert np.column_stack([found.starts, found.ends]).tolist() == extents


def test_a_case_that_spans_a_space_and_words_that_are_their_own_norm():
    assert [t.text for t in ours("es")("(EE. UU.) y EE.  UU.")][:3] == ["(", "EE. UU.", ")"]
    assert ours()("isn't aren't couldn't").text == "isn't aren't couldn't"


def test_the_factory_gives_each_language_its_own_tokenizer():
    assert ours("fr").tokenizer.to_bytes() == spacy.blank("fr").tokenizer.to_bytes()
    assert [token.text for token in ours("zh")("北京")] == ["北", "京"]


def test_changes_to_the_rules_take_effect_and_are_saved(tmp_path):
    text = "well-known gimme (a b) #tag x+y"
    both = ours(), spacy.blank("en")
    changes = [
        lambda t: t.add_special_case("gimme", [{"ORTH": "gim", "NORM": "give"}, {"ORTH": "me"}]),
        lambda t: t.add_special_case("a b", [{"ORTH": "a b"}]),
        lambda t: setattr(t, "infix_finditer", re.compile("(?i)Y").finditer),
        lambda t: setattr(t, "token_match", re.compile(r"#\w+").match),
        lambda t: setattr(t, "rules", {}),
        lambda t: setattr(t, "prefix_search", None),
    ]
    for change in changes:
        before = tokens(both[0](text))
        for nlp in both:
            change(nlp.tokenizer)
        assert before != tokens(both[0](text)) == tokens(both[1](text))
    both[0].to_disk(tmp_path)
    for twin in (spacy.load(tmp_path), pickle.loads(pickle.dumps(both[0]))):
        assert type(twin.tokenizer) is CachingTokenizer
        assert tokens(twin(text)) == tokens(both[1](text))


def test_a_special_case_is_copied():
    nlp, pieces = ours(), [{"ORTH": "a"}, {"ORTH": "b"}]
    nlp.tokenizer.add_special_case("ab", pieces)
    pieces[0]["ORTH"] = "c"
    assert [token.text for token in nlp("ab")] == ["a", "b"]


def test_any_function_can_be_a_rule():
    rules = {"suffix_search": lambda text: re.search("x$", text), "faster_heuristics": False}
    plain = Tokenizer(spacy.blank("en").vocab, {"ab": [{"ORTH": "a"}, {"ORTH": "b"}]}, **rules)
    assert tokens(accelerated(plain)("abx boxx")) == tokens(plain("abx boxx"))


def test_memory_stays_flat_and_a_zone_leaves_nothing_behind():
    nlp = ours()
    nlp.tokenizer.splitter.max_size = 100_000
    n_strings = len(nlp.vocab.strings)
    for batch in range(30):
        text = " ".join(f"w{batch}x{i} Recurring can't" for i in range(100))
        with nlp.memory_zone():
            assert nlp(text).text == text
        assert nlp.tokenizer.splitter.size < 150_000
    assert len(nlp.vocab.strings) == n_strings
    assert nlp("Recurring w29x0").text == "Recurring w29x0"


def test_threads_share_a_tokenizer():
    nlp, plain = ours(), spacy.blank("en")
    nlp.tokenizer.splitter.max_size = 10_000
    nlp.tokenizer.token_match = lambda text: text.startswith("(")  # Python, so threads switch
    plain.tokenizer.token_match = nlp.tokenizer.token_match
    texts = list(texts_for(plain.tokenizer, 2000))
    with ThreadPoolExecutor(4) as pool:
        assert list(map(tokens, pool.map(nlp, texts))) == list(map(tokens, map(plain, texts)))


def test_threads_split_batches_that_are_long_enough_to_run_without_the_gil():
    plain = spacy.blank("en").tokenizer
    splitter, texts = accelerated(plain).splitter, list(texts_for(plain, 6000))
    splitter.max_size = 10_000
    batches = [texts[start::3] for start in range(3)] * 3
    assert min(len("".join(batch)) for batch in batches) > 20_000
    with ThreadPoolExecutor(4) as pool:
        for batch, found in zip(batches, pool.map(splitter.split, batches), strict=True):
            assert found.spell(found.keys.tolist()) == [t.text for x in batch for t in plain(x)]


def test_bad_text_raises_and_spoils_nothing():
    nlp = ours()
    for bad, error in (("a \ud83d", UnicodeEncodeError), (None, TypeError), (b"a", TypeError)):
        with pytest.raises(error):
            nlp.tokenizer(bad)
    assert [token.text for token in nlp.tokenizer(np.str_("a b."))] == ["a", "b."]


_ATOMS = ["a", "b", "[ab]", "[^a]", ".", r"\d", "😀", "[😀-🙏c]", "^", "$", r"\b", "(?i:A)", ""]
_LOOKS = ["(?<=a)", "(?<=a|b)", "(?<=[bc]a)", "(?<!b)", "(?<=^a)", "(?<=(a)(?=b))"]
_FORMS = ["{}{}", "{}|{}", "({}){}", "(?:{})?{}", "(?:{})+{}", "(?={}){}", "(?!{}){}"]
_PATTERNS = st.recursive(
    st.sampled_from(_ATOMS + _LOOKS),
    lambda inner: st.builds(str.format, st.sampled_from(_FORMS), inner, inner),
    max_leaves=6,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_PATTERNS, st.lists(st.text("abc1😀\n", max_size=5), min_size=10, max_size=10))
def test_a_gate_never_hides_a_match(source, strings):
    pattern = re.compile(source)
    gate = gate_of(pattern.search)
    for string in strings:
        codes = [EDGE, *(min(ord(character), ASTRAL) for character in string), EDGE]
        for at in range(len(string) + 1):
            assert gate[codes[at], 0] & gate[codes[at + 1], 1] or not pattern.match(string, at)


def test_plain_words_pass_englishs_gates_untried():
    tokenizer, codes = ours().tokenizer, [EDGE, *map(ord, "Kilometres"), EDGE]
    for rule in (tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer):
        gate = gate_of(rule)
        assert not (gate[codes[:-1], 0] & gate[codes[1:], 1]).any()


@pytest.mark.parametrize(
    "text", ["held in Bogotá. He met José.", "(Malmö-Köln), café's", "한국어. 서울!", "Việt, Nam."]
)
@pytest.mark.parametrize("unseen", ["", "\u200b", "\u00ad"])
def test_text_that_looks_the_same_is_cut_the_same(text, unseen):
    nlp = ours()
    written = re.sub(r"(?=[.,)-])", unseen, unicodedata.normalize("NFD", text))
    doc = nlp(written)
    assert doc.text == written
    assert [normalise(token.text) for token in doc] == [token.text for token in nlp(text)]


@pytest.mark.parametrize("run", ["😀", "!", "_", "😀🙂!", ".", "a:", "(", "e\u0301\u200b!"])
def test_the_rules_read_a_long_run_in_linear_time(run):
    """Counted in the characters that they are given."""
    tokenizer, sizes = ours().tokenizer, []

    def counted(rule):
        return lambda string: (sizes.append(len(string)), rule(string))[1]

    for name in ("suffix_search", "url_match"):
        setattr(tokenizer, name, counted(getattr(tokenizer, name)))
    for text in (run * 30_000, run * 30_000 + "x"):
        sizes.clear()
        assert tokenizer(text).text == text
        assert max(sizes) <= 2048 and sum(sizes) < 50 * len(text)


def test_a_long_run_has_spacys_tokens():
    text = "Wow" + "!" * 500 + " " + "😀🙂" * 200 + " " + "." * 200
    assert tokens(ours()(text)) == tokens(spacy.blank("en")(text))
