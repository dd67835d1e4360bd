"""What a wheel says of itself."""

import json
import zipfile
from pathlib import Path

import pytest
import spacy
import toy
from spacy.tokens import DocBin

from spacy_hucrf.model.credits import add_credit
from spacy_hucrf.tools.models import read_references
from spacy_hucrf.tools.shipping.package import url_of

BASE = {
    "name": "core_toy",
    "version": "3.0.0",
    "description": "Components: tagger, ner, senter.",
    "author": "Its makers",
    "url": "https://example.org",
    "license": "CC BY 4.0",
    "spacy_version": ">=3.8.0,<3.8.99",
    "sources": [{"name": "A treebank"}],
    "performance": {"ents_f": 0.85, "sents_f": 0.9, "tag_acc": 0.97, "speed": 9000},
}


@pytest.fixture
def packaged(hucrf, scratch):
    def package(nlp, *flags):
        nlp.to_disk("model")
        hucrf("package", "model", "out", *flags)
        with zipfile.ZipFile("out/en_hucrf_tagger-0.1.0-py3-none-any.whl") as wheel:
            files = {Path(name).name: wheel.read(name) for name in wheel.namelist()}
        assert files["README.md"] == Path("out/en_hucrf_tagger-0.1.0.md").read_bytes()
        return json.loads(files["meta.json"]), files

    return package


def test_a_tagger_in_someone_elses_pipeline(packaged):
    own = toy.blank()
    add_credit(own.meta, {"name": "an encoder", "license": "MIT"}, "teacher")
    nlp = spacy.blank("en", meta=json.loads(json.dumps(BASE)))
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("hucrf_tagger", source=toy.train(own))
    Path("model").mkdir()
    Path("model/LICENSE").write_text("Their terms")

    meta, files = packaged(nlp)

    assert meta["performance"] == {"sents_f": 0.9}
    assert meta["pipeline"] == ["sentencizer", "hucrf_tagger"]
    assert meta["labels"]["hucrf_tagger"] == ["FOOD", "LOC", "PER"]
    assert meta["description"] == "A spaCy pipeline with sentencizer, hucrf_tagger"
    assert (meta["author"], meta["url"], meta["license"]) == ("", "", "CC BY 4.0")
    assert [x["name"] for x in meta["sources"]] == ["A treebank", "en_core_toy 3.0.0", "an encoder"]
    card = files["README.md"].decode()
    assert "Its makers" in card and "has not been scored" in card
    assert files["LICENSE"] == b"Their terms" and b"ner, senter" not in files["METADATA"]


def test_scores_are_measured_on_the_data_and_text_stays_text(packaged, trained):
    nlp = toy.copy_of(trained)
    toy.pipe(nlp).add_label("<b>|*x*")
    nlp.meta |= {"author": "Us", "performance": {"ents_f": 0.1, "hucrf_tagger_loss": 3.0}}
    DocBin(docs=toy.references(nlp.vocab, seed=1)).to_disk("dev.spacy")
    meta, files = packaged(nlp, "--data", "dev.spacy")
    assert meta["performance"]["ents_f"] > 0.9 and "speed" not in meta["performance"]
    card = files["README.md"].decode()
    assert (
        meta["author"] == "Us" and "Measured on the data given" in card and r"\<b\>\|\*x\*" in card
    )


def test_scores_from_training_say_so(packaged, trained):
    nlp = toy.copy_of(trained)
    nlp.meta["performance"] = {"ents_f": 0.5, "hucrf_tagger_loss": 3.0}
    meta, _ = packaged(nlp)
    assert meta["performance"] == {"ents_f": 0.5} and "before" in meta["scored_on"]


@pytest.mark.parametrize("change", ["ruler", "labels"])
def test_scores_go_when_the_pipeline_has_changed(packaged, trained, change):
    nlp, right = toy.copy_of(trained), {"p": 1.0, "r": 1.0, "f": 1.0}
    by_label = {"ORG" if change == "labels" else "PER": right}
    nlp.meta["performance"] = {"ents_f": 1.0, "ents_per_type": by_label, "hucrf_tagger_loss": 3.0}
    if change == "ruler":
        nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "Ann"}])
    assert packaged(nlp)[0]["performance"] == {}


def test_data_scores_the_tagger_alone_with_its_own_tokenizer(packaged, trained):
    nlp = toy.copy_of(trained)
    nlp.add_pipe("sentencizer")
    nlp.meta["performance"] = {"sents_f": 0.9}
    nlp.tokenizer.add_special_case("Ann-Bo", [{"ORTH": "Ann-Bo"}])
    Path("dev.jsonl").write_text(
        json.dumps({"text": "Ann-Bo flew to Oslo .", "spans": [[15, 19, "LOC"]]})
    )
    assert len(read_references(nlp, Path("dev.jsonl"), "ents")[0]) == 5
    scores = packaged(nlp, "--data", "dev.jsonl")[0]["performance"]
    assert scores.pop("sents_f") == 0.9 and {key[:5] for key in scores} == {"ents_"}


@pytest.mark.parametrize(
    ("record", "url"),
    [
        ({"url": "file:///a%20b", "dir_info": {"editable": True}}, "file:///a%20b"),
        ({"url": "file:///a.whl", "archive_info": {}}, "file:///a.whl"),
        (
            {
                "url": "file:///a",
                "vcs_info": {"vcs": "git", "commit_id": "1f"},
                "subdirectory": "b",
            },
            "git+file://localhost/a@1f#subdirectory=b",
        ),
    ],
)
def test_install_records_become_urls(record, url):
    assert url_of(record) == url
