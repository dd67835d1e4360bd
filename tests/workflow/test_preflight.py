"""The first step refuses what would otherwise fail after the long ones."""

from pathlib import Path

import pytest

TEMPLATES = 'templates = ["ner.v2"]'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("entity_bias", "entity_bais", "no trainer setting 'entity_bais'"),
        (TEMPLATES, f"{TEMPLATES}\nhiden = 3", "hiden"),
        ("[system]", "[trainng]\npatience = 1\n[system]", "Spell it [training]"),
        ("retokenize", "retokenise", "retokenise"),
        ("eval_frequency", "eval_frequncy", "eval_frequncy"),
        (TEMPLATES, 'templates = ["ner.v2", "sufix3[0]"]', "sufix3"),
        (TEMPLATES, 'templates = ["ner.v2", "cluster65[0]"]', "cluster65"),
        (TEMPLATES, 'templates = ["ner.v2", "lexicon:city[0]"]', "lexicon:city"),
        ("theta = ${paths.theta}", "lexicon = {}", "lexicon"),
        ("[hucrf.cluster]", "[hucrf.clusters]", "configs/own.cfg: [hucrf] has no setting"),
        ("rank = 50", "rank = 1", "configs/own.cfg: in [hucrf.cluster], rank must be"),
        ("margin = 0", "margn = 0", "no trainer setting 'margn'"),
        ("[nlp]", "[nlp]\nbatch_sise = 1", "configs/own.cfg has a fault"),
    ],
)
def test_a_presets_faults_are_refused_by_the_first_step(own_preset, refusal, old, new, message):
    own_preset((old, new))
    assert message in refusal("preset=own")


def test_a_missing_lexicon_is_refused_by_the_first_step(own_preset, refusal):
    own_preset((TEMPLATES, 'templates = ["ner.v2", "lexicon:city[0]"]'))
    with Path("configs/own.cfg").open("a") as file:
        file.write('lexicons = {"city": "gone.txt"}\n')
    assert "gone.txt" in refusal("preset=own")


def test_too_many_labels_are_refused_by_the_first_step(project, hucrf):
    Path("many.tsv").write_text("\n".join(f"a\tB-L{i}\nb\tO\n" for i in range(501)))
    given = ["corpus=mine", "lang=xx", "train=many.tsv", "dev=dev.tsv", "test=test.tsv"]
    assert "500" in hucrf("start", *given, exit_code=1)


def test_vectors_that_nothing_would_read_are_refused_at_once(project, hucrf):
    error = hucrf("start", "preset=paper-ner", "vectors=hlbl", exit_code=1)
    assert "Nothing in the preset paper-ner reads" in error
