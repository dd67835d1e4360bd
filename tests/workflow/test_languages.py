"""The model, its labelled data and its raw text all have one tokenizer."""

import itertools
import json
import re
import sys
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.raw import read_docs
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.tools.models import examples_of
from spacy_hucrf.workflow.prepare import fitting

PLAIN_TRAINING = {
    **{f"paths.{part}": f"work/mine/corpus/{part}.spacy" for part in ("train", "dev")},
    **{"training.max_steps": 2, "training.eval_frequency": 1, "nlp.lang": "zh"},
}
CODE = """
import spacy

@spacy.registry.callbacks("keep_cities_whole")
def create():
    return lambda nlp: nlp.tokenizer.add_special_case("New York", [{"ORTH": "New York"}])

@spacy.registry.tokenizers("pairs")
def create_pairs():
    def make(nlp):
        def split(text):
            return spacy.tokens.Doc(nlp.vocab, [text[i : i + 2] for i in range(0, len(text), 2)])
        return split
    return make
"""


@pytest.fixture
def no_packages(monkeypatch):
    for name in ("sudachipy", "natto", "pythainlp", "pyvi"):
        monkeypatch.setitem(sys.modules, name, None)


def write_chinese(cut=lambda word: [word]):
    """cut: from a word to its tokens"""
    choices = ["老师", "学生", "我们"], ["今天", "明天", "已经"], ["访问", "离开"], ["北京", "上海"]
    blocks = []
    for *words, place in itertools.product(*choices):
        rows = [f"{token}\tO" for word in words for token in cut(word)]
        rows += [f"{token}\t{'I' if i else 'B'}-LOC" for i, token in enumerate(cut(place))]
        blocks.append("\n".join(rows))
    for part in ("train", "dev", "test"):
        Path(f"{part}.tsv").write_text("\n\n".join(blocks), "utf-8")


def write_preset(old, new):
    Path("own.py").write_text(CODE)
    Path("configs/own.cfg").write_text(Path("configs/ner.cfg").read_text().replace(old, new))


def test_raw_text_keeps_a_special_case_that_spans_a_space(hucrf, scratch):
    Path("raw.txt").write_text("Fue a EE. UU. ayer\n")
    hucrf("tokenize", "raw.txt", "shards", "--lang", "es")
    assert set(Shards(Path("shards")).words) == {"", "Fue", "a", "EE. UU.", "ayer"}


def test_raw_text_is_cut_by_the_configs_tokenizer(hucrf, project):
    write_preset("spacy_hucrf.Tokenizer.v1", "pairs")
    Path("raw.txt").write_text("abcdab\n")
    hucrf("tokenize", "raw.txt", "shards", "--config", "configs/own.cfg", "--code", "own.py")
    assert list(Shards(Path("shards")).words) == ["", "ab", "cd"]


@pytest.mark.parametrize("hook", ["before_init", "after_pipeline_creation"])
def test_the_workflow_uses_a_changed_tokenizer_throughout(run, hook):
    write_preset(f"{hook} = null", f'{hook} = {{"@callbacks": "keep_cities_whole"}}')
    if hook != "before_init":  # which must give the pipeline back
        Path("own.py").write_text(CODE.replace('"New York"}])', '"New York"}]) or nlp'))
    records = ({"text": f"Ada {i} saw New York", "spans": [[10, 18, "LOC"]]} for i in range(10))
    Path("own.jsonl").write_text("\n".join(map(json.dumps, records)))
    run("clusters", preset="own", code="own.py", raw="raw.txt", train="own.jsonl", teacher="self")
    assert "New York" in Shards(Path("work/mine/shards")).words
    assert next(read_docs(Path("work/mine/corpus/train.spacy")))[-1].text == "New York"


def test_a_preset_can_copy_a_stock_pipelines_tokenizer(run):
    base = spacy.blank("xx")
    base.tokenizer.add_special_case("New York", [{"ORTH": "New York"}])
    base.to_disk("base")
    copy = '{"@callbacks": "spacy.copy_from_base_model.v1", "tokenizer": "base"}'
    write_preset("before_init = null", f"before_init = {copy}")
    preset = Path("configs/own.cfg")
    preset.write_text(preset.read_text().replace("spacy_hucrf.Tokenizer", "spacy.Tokenizer"))
    run("train", preset="own", raw="raw.txt")
    assert "New York" in Shards(Path("work/mine/shards")).words
    assert len(spacy.load("training/mine/model-best")("New York")) == 1


def test_a_preset_can_choose_rules_for_korean(run, no_packages):
    write_preset("spacy_hucrf.Tokenizer.v1", "spacy.Tokenizer.v1")
    run("train", preset="own", lang="ko", raw="raw.txt")
    assert len(spacy.load("training/mine/model-best")("Ada flew")) == 2


def test_plain_training_uses_the_languages_own_tokenizer(run):
    write_chinese(list)
    run("corpus", lang="zh")
    train("configs/ner.cfg", "out", overrides=PLAIN_TRAINING)
    assert len(spacy.load("out/model-best")("北京大学")) == 4


def test_plain_training_refuses_other_tokens_than_the_tokenizers(run):
    write_chinese()
    run("corpus", lang="zh")
    with pytest.raises(HucrfError, match="pip install jieba"):
        train("configs/ner.cfg", "out", overrides=PLAIN_TRAINING)


@pytest.mark.parametrize(
    ("lang", "cut", "tokenizer", "place"),
    [
        ("zh", lambda word: [word], "jieba", ["北京"]),
        ("en", lambda word: [word], "jieba", ["北京"]),
        ("xx", list, "characters", ["北", "京"]),
    ],
)
def test_the_model_gets_a_tokenizer_of_the_datas_kind(run, lang, cut, tokenizer, place):
    write_chinese(cut)
    run("train", lang=lang, pretrain="none")
    assert f"Tokenizer: {tokenizer}" in run.output
    doc = spacy.load("training/mine/model-best")("老师明天访问北京")
    assert [[token.text for token in ent] for ent in doc.ents] == [place]


def test_the_score_from_plain_text_has_no_spaces_to_help_it():
    nlp = spacy.blank("zh")
    doc = spacy.tokens.Doc(nlp.vocab, ["访问", "New", "York"], ents=["O", "B-LOC", "I-LOC"])
    (example,) = examples_of(nlp, [doc], gold_tokens=False)
    assert example.predicted.text == example.reference.text == "访问New York"
    assert [ent.text for ent in example.reference.ents] == ["New York"]


def test_tokens_that_keep_their_punctuation_are_cut_at_white_space(run):
    for file in map(Path, ("train.tsv", "dev.tsv", "test.tsv")):
        file.write_text(re.sub(r"(day|flew|met|welcomed)\t", r"\1,\t", file.read_text()))
    Path("raw.txt").write_text("Zoe flew, to Rome\n" * 3)
    run("train", raw="raw.txt")
    assert "," not in Shards(Path("work/mine/shards")).words
    assert len(spacy.load("training/mine/model-best")("Ada flew, to Oslo")) == 4


def test_tokens_that_no_tokenizer_gives_are_refused_with_cures(run, hucrf, monkeypatch):
    monkeypatch.setattr(fitting, "find_spec", lambda name: None)
    write_chinese()
    error = hucrf("start", "corpus=mine", "train=train.tsv", "lang=zh", exit_code=1)
    assert "pip install jieba" in error and "spacy_hucrf.NoTokenizer.v1" in error
    write_preset("spacy_hucrf.Tokenizer.v1", "spacy_hucrf.NoTokenizer.v1")
    run("report", preset="own", lang="zh", pretrain="none")
    nlp = spacy.load("training/mine/model-best")
    assert nlp(spacy.tokens.Doc(nlp.vocab, ["老师", "明天", "访问", "北京"])).ents
    with pytest.raises(HucrfError, match="has no tokenizer"):
        nlp("老师明天访问北京")


@pytest.mark.parametrize("lang", ["ja", "ko", "th", "vi"])
def test_tokenised_files_train_without_the_languages_packages(run, no_packages, lang):
    run("report" if lang == "ja" else "evaluate", lang=lang, folds=2 * (lang == "ja"))
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["ents_f"] > 0.9 and scores["tokenizer"] is None
    nlp = spacy.load("training/mine/model-best")
    assert nlp(spacy.tokens.Doc(nlp.vocab, ["Ada", "flew", "to", "Oslo", "on", "Monday"])).ents
    with pytest.raises(HucrfError, match="tokenizer that is not installed"):
        nlp("Ada flew")


def test_raw_text_without_the_package_is_refused_at_once(hucrf, project, no_packages):
    variables = "corpus=mine", "train=train.tsv", "lang=th", "raw=raw.txt"
    assert "PyThaiNLP" in hucrf("start", *variables, exit_code=1)
    assert "PyThaiNLP" in hucrf("tokenize", "raw.txt", "shards", "--lang", "th", exit_code=1)
