import json
from pathlib import Path

import pytest
import spacy

from spacy_hucrf.corpus.raw import read_docs
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.learning.recipe import Recipe

OWN = {"dev": "", "test": "", "folds": 3}


@pytest.fixture
def fits(monkeypatch):
    """The texts and the θ of each model that is trained in this process."""
    seen, fit = [], Recipe.fit

    def spy(self, docs, epochs=None):
        theta = self.config.interpolate()["initialize"]["components"]["hucrf_tagger"]["theta"]
        seen.append(([doc.text for doc in docs], theta))
        return fit(self, docs, epochs)

    monkeypatch.setattr(Recipe, "fit", spy)
    return seen


def texts(part):
    return [doc.text for doc in read_docs(Path(f"work/mine/corpus/{part}.spacy"))]


def test_without_a_test_file_every_label_is_scored_and_trained_on(run, hucrf, fits):
    Path("train.tsv").write_text(Path("train.tsv").read_text().replace("B-LOC", "B-PER", 1))
    assert {"check", "refit"} <= run(**OWN)
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["folds"] == 3 and scores["interval"]["support"] == 160
    assert scores["interval"]["low"] < scores["ents_f"] < 1 and scores["tokenizer"]["ents_f"] < 1
    *folds, (last, theta) = fits
    assert len(last) == 80 and theta and not any(theta for _, theta in folds)
    shipped = spacy.load("training/mine/model-best")
    assert shipped.meta["performance"]["ents_f"] == pytest.approx(scores["ents_f"])
    assert shipped.get_pipe("hucrf_tagger").calibrate([]) != 1
    output = hucrf("step", "report", "--name=mine")
    assert "Cross-validated F1:" in output and "without θ and clusters" in output
    assert scores["lower_bound"] and "160 entities; a lower bound)" in output
    assert "More labels" in output and "hucrf tag " in output.splitlines()[-1]
    suspect = json.loads(Path("metrics/mine.suspects.jsonl").read_text().splitlines()[0])
    assert (suspect["file"], suspect["line"]) == ("train.tsv", 1)
    page = Path("metrics/mine.html").read_text()
    assert "<td>train.tsv, line 1</td>" in page and "Would more labels help?" in page
    assert not run("check", **OWN) & {"train", "check", "refit"} and "Wrote" not in run.output


def test_labelling_more_of_the_raw_text_needs_no_new_theta(run, fits):
    with Path("raw.txt").open("a") as file:
        file.write("\nZed left\n")
    run(**OWN, raw="raw.txt")
    assert Shards(Path("work/mine/shards")).n_tokens == len(Path("raw.txt").read_text().split())
    assert all(theta for _, theta in fits)
    assert not json.loads(Path("metrics/mine.json").read_text())["lower_bound"]
    with Path("train.tsv").open("a") as file:
        file.write("\n\nZed\tB-PER\nleft\tO\n")
    assert not run(**OWN, raw="raw.txt") & {"clusters", "pretrain"}


def test_a_student_is_fitted_on_all_the_labels_too(run, hucrf, fits):
    run(**OWN, raw="raw.txt", teacher="self")
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["teaching"]["kept"] == "student" and scores["lower_bound"]
    assert set(fits[-1][0]) > set(texts("all")) > set(texts("train"))
    # It is right on the template that the dev part kept from the first model, too.
    hucrf("evaluate", "training/mine/model-best", "test.tsv", "--output", "found.json")
    assert json.loads(Path("found.json").read_text())["ents_f"] == 1


@pytest.mark.parametrize("target", ["ents", "tag"])
def test_a_test_file_is_never_trained_on(run, fits, target):
    Path("test.tsv").write_text("Zed\tB-PER\nleft\tO\n")
    run("report", dev="", folds=3, pretrain="none", target=target)
    assert fits and all("Zed left " not in seen for seen, _ in fits)
    assert len(fits[-1][0]) == 80  # with the template that the dev part took
    assert "folds" not in json.loads(Path("metrics/mine.json").read_text())


def test_the_folds_score_is_for_wording_that_they_have_not_seen(run, fits):
    run(**OWN, pretrain="none")
    for seen, _ in fits[:-1]:
        assert sum(any(verb in text for text in seen) for verb in ("flew", "met", "welcomed")) < 3


def test_the_headline_leaves_out_what_the_training_part_gives_away(run):
    new = "\n\nask\tO\nzed\tB-PER\nabout\tO\nit\tO\n"
    Path("test.tsv").write_text(Path("test.tsv").read_text() + new)
    run("report", pretrain="none")
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert [x["interval"]["support"] for x in (scores, scores["with_overlap"])] == [1, 61]
    assert scores["compact"]["interval"]["support"] == 1 and "with the overlap:" in run.output
    assert "less its overlap" in next(Path("packages").glob("*.md")).read_text()


def test_no_folds_means_a_split(run):
    assert "check" not in run(**OWN | {"folds": 0}, pretrain="none")
    assert texts("test")


def test_a_label_that_only_the_dev_file_has_is_learned(run):
    Path("dev.tsv").write_text("at\tO\nnoon\tB-TIME\n")
    run(test="", folds=2, pretrain="none")
    assert "TIME" in spacy.load("training/mine/model-best").get_pipe("hucrf_tagger").labels


def test_later_steps_refuse_a_stale_check(run, hucrf):
    run(**OWN, pretrain="none")
    with Path("train.tsv").open("a") as file:
        file.write("\n\nZed\tB-PER\nleft\tO\n")
    run("train", **OWN, pretrain="none")
    for step in ("evaluate", "package", "report"):
        assert "Run the step `check`" in hucrf("step", step, "--name=mine", exit_code=1)


def test_one_distinct_sentence_is_not_cross_validated(run):
    Path("train.tsv").write_text("Ann\tB-PER\nleft\tO\n\nann\tB-PER\nleft\tO\n")
    assert "evaluate" in run(folds=5, pretrain="none")
