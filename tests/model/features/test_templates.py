import re

import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.template_sets import TEMPLATE_SETS
from spacy_hucrf.model.features.templates import parse_templates


def spelled(*lines):
    return [str(template) for template in parse_templates(lines)]


@pytest.mark.parametrize(
    "lines, expected",
    [
        (["lower[-1, 0, +1]", "lower[0]"], ["lower[-1]", "lower[0]", "lower[1]"]),
        (["lower[-3..0]", "shape[mention]"], ["lower[-3..0]", "shape[mention]"]),
        (["lower[-1] & lower[0] & lower[1]"], ["lower[-1]&lower[0]&lower[1]"]),
        (["lower[-1,0,1]", "-lower[-1,1]"], ["lower[0]"]),
        (["suffix2[0]", "suffix3[0]", "word[0]", "-suffix"], ["word[0]"]),
        (["shape[0,mention-1]", "-mention"], ["shape[0]"]),
    ],
)
def test_templates_have_one_spelling(lines, expected):
    assert spelled(*lines) == expected


@pytest.mark.parametrize("name", TEMPLATE_SETS)
def test_sets_compile_and_survive_being_saved(name):
    assert spelled(*spelled(name)) == spelled(name)
    assert "lower[0]" in map(str, Featurizer(parse_templates([name]), {}).templates)


@pytest.mark.parametrize(
    "lines, message",
    [
        ([], "between 1 and 1000"),
        ([f"prefix{n}[{i}..50]" for n in range(12) for i in range(-50, 50)], "between 1 and 1000"),
        ([3], "not a string"),
        (["lower"], "Cannot read the template 'lower'"),
        (["ner.v99"], "name a set"),
        (["lower[0]&"], "Cannot read the template"),
        (["lower[51]"], "within 50 words"),
        (["lower[3..1]"], "Cannot read '3..1'"),
        (["lower[0,]"], "Cannot read ''"),
        (["lower[mention1..2]"], "Cannot read"),
        (["lower[0,1]&shape[0]"], "takes one offset"),
        (["lower[1..3]&shape[0]"], "plain offsets"),
        (["lexicon:a[mention]"], "plain offsets"),
        (["lower[0]", "-shape"], "removes nothing"),
        (["lowr[0]"], "no attribute 'lowr'"),
        (["prefix[0]"], "no attribute 'prefix'"),
        (["lower:3[0]"], "no attribute 'lower:3'"),
        (["chars3[0]&lower[0]"], "cannot join a conjunction"),
        (["regex:absent[0]"], "Add 'absent' to the setting `patterns`"),
        (["regex:broken[0]"], "'broken' is not a regular expression"),
        (["custom:absent[0]"], "not registered"),
        (["lexicon:absent[0]"], "Name its file"),
        (["cluster64[0]"], "needs clusters or vectors"),
    ],
)
def test_mistakes_are_explained(lines, message):
    with pytest.raises(HucrfError, match=re.escape(message)):
        Featurizer(parse_templates(lines), {"broken": "("})
