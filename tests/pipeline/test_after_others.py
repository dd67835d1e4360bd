"""A tagger after another component that sets entities."""

import pytest
import spacy
import toy

from spacy_hucrf import HucrfWarning

pytestmark = pytest.mark.filterwarnings("error::spacy_hucrf.HucrfWarning")


def after(factory, trained, **settings):
    nlp = spacy.blank("en")
    first = nlp.add_pipe(factory, "first")
    if factory == "entity_ruler":
        first.add_patterns([{"label": "GPE", "pattern": "York"}])
    else:
        examples = toy.examples_of(nlp)[:1]
        toy.train(nlp, examples, 15)
    nlp.add_pipe("hucrf_tagger", source=toy.copy_of(trained, **settings))
    return nlp, toy.references(nlp.vocab, 1)[0].text


@pytest.mark.parametrize("threads", [0, 1, 2])
def test_a_tagger_after_ner_warns_once(trained, threads):
    nlp, text = after("ner", trained, threads=threads or 1)
    with pytest.warns(HucrfWarning, match="after 'first'.*overwrite.*before=.*spans_key") as caught:
        list(nlp.pipe([text] * 3, batch_size=1) if threads else map(nlp, [text] * 3))
    assert [warning.category for warning in caught].count(HucrfWarning) == 1


@pytest.mark.parametrize("settings", [{"overwrite": True}, {"spans_key": "ours"}])
def test_the_cures_silence_the_warning(trained, settings):
    nlp, text = after("ner", trained, **settings)
    assert nlp(text).ents


def test_a_ruler_s_entities_are_kept_without_a_warning(trained):
    nlp, _ = after("entity_ruler", trained)
    assert ("York", "GPE") in toy.ents(nlp(toy.TEXT))
