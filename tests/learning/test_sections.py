"""The settings of clustering and pre-training, in a config's [hucrf] section."""

import re
from pathlib import Path

import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf.learning.sections import Section


def section(**values):
    return Section(values, Path("own.cfg"))


def test_a_flag_overrides_a_methods_subsection_which_overrides_the_rest():
    own = section(cluster={"rank": 7, "window": 3, "brown": {"rank": 8}})
    found = own.cluster("cca", 5), own.cluster("brown", 5), own.cluster("brown", 5, rank=9)
    assert [(x.rank, x.window) for x in found] == [(7, 3), (8, 3), (9, 3)]


def test_a_count_of_labels_needs_the_labels_or_a_flag():
    own = section(cluster={"n_clusters": "labels"})
    assert (
        own.cluster("cca", 11).n_clusters
        == own.cluster("cca", None, n_clusters=11).n_clusters
        == 11
    )
    with pytest.raises(HucrfError, match="Give the number with --n-clusters"):
        own.cluster("cca", None)


def test_pretraining_takes_the_taggers_algorithm_and_its_rates_only_when_told():
    tagger = {"algorithm": "perceptron", "rate_theta": 7.0}
    plain = section().pretrain().for_trainer(tagger)
    told = section(pretrain={"trainer": "tagger"}).pretrain().for_trainer(tagger)
    assert plain.perceptron and told.perceptron and told.rate_theta == 7 != plain.rate_theta


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cluster": {"rnak": 5}}, "[hucrf.cluster] has no setting 'rnak'"),
        ({"cluster": {"brown": {"seed": 5}}}, "[hucrf.cluster.brown] has no setting 'seed'"),
        ({"cluster": 3}, "hucrf.cluster must be a section"),
        ({"pretrain": {"subsample": "a"}}, "in [hucrf.pretrain], subsample must be"),
        ({"teaches_itself": "no"}, "in [hucrf], teaches_itself must be true or false"),
    ],
)
def test_a_fault_is_named_with_its_file_and_section(values, message):
    with pytest.raises(HucrfError, match=re.escape(f"own.cfg: {message}")):
        own = section(**values)
        own.cluster("cca", 5)
        own.pretrain()
