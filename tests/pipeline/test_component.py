"""What spaCy expects of any trainable component."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin

from spacy_hucrf import HucrfError

ENTS, TEXT = toy.ENTS, toy.TEXT


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
@pytest.mark.parametrize(
    "target, key", [("ents", "ents_f"), ("tag", "tag_acc"), ("pos", "pos_acc")]
)
def test_each_target_is_learned(algorithm, target, key):
    nlp = toy.blank(target=target, trainer={"algorithm": algorithm})
    examples = toy.examples_of(nlp)
    nlp.initialize(lambda: examples)
    losses = toy.update(nlp, examples)
    assert losses[-1] < losses[0] / 4
    assert nlp.evaluate(toy.examples_of(nlp, toy.references(nlp.vocab, seed=1)))[key] == 1
    doc = nlp(TEXT)
    written = [doc.has_annotation(name) for name in ("ENT_IOB", "TAG", "POS")]
    assert written == [target == name for name in ("ents", "tag", "pos")]


def test_several_instances_share_a_pipeline():
    nlp = toy.blank()
    for target in ("tag", "pos"):
        nlp.add_pipe("hucrf_tagger", target, config=toy.config(target=target))
    doc = toy.train(nlp)(TEXT)
    assert toy.ents(doc) == ENTS
    assert [token.pos_ for token in doc] == [token.tag_.upper() for token in doc] == toy.POS


def test_the_defaults_learn():
    nlp = spacy.blank("en")
    nlp.add_pipe("hucrf_tagger")
    assert toy.ents(toy.train(nlp)(TEXT)) == ENTS


def test_the_seed_decides_the_model():
    models = [toy.pipe(toy.train(toy.blank(), epochs=2, seed=s)).to_bytes() for s in (1, 1, 2)]
    assert models[0] == models[1] != models[2]


@pytest.mark.parametrize("way", ["disk", "bytes", "pickle"])
def test_a_pipeline_survives_a_round_trip(trained, tmp_path, way):
    if way == "disk":
        trained.to_disk(tmp_path)
        nlp = spacy.load(tmp_path)
    elif way == "bytes":
        nlp = toy.blank().from_bytes(trained.to_bytes())
    else:
        nlp = pickle.loads(pickle.dumps(trained))
    assert toy.ents(nlp(TEXT)) == ENTS
    assert toy.pipe(nlp).to_bytes() == toy.pipe(trained).to_bytes()
    assert list(nlp.update(toy.examples_of(nlp))) == ["hucrf_tagger"]
    assert toy.ents(nlp(TEXT)) == ENTS


def test_the_file_governs_a_loaded_model(trained):
    nlp = toy.copy_of(
        trained, hidden=3, templates=["shape[0]"], trainer={"algorithm": "perceptron"}
    )
    assert toy.pipe(nlp).nbest(nlp.make_doc(TEXT)) == toy.pipe(trained).nbest(nlp.make_doc(TEXT))
    with pytest.raises(HucrfError, match='trained with target = "ents"'):
        toy.copy_of(trained, target="tag")


def test_an_untrained_component_is_saved_with_its_labels_and_refuses_to_tag():
    nlp = toy.blank()
    assert [toy.pipe(nlp).add_label("A") for _ in range(2)] == [1, 0]
    nlp = toy.blank().from_bytes(nlp.to_bytes())
    assert toy.pipe(nlp).labels == ("A",)
    for tag in (nlp, lambda text: list(nlp.pipe([text]))):
        with pytest.raises(HucrfError, match="has not been trained"):
            tag(TEXT)


def test_a_sourced_component_names_its_labels_in_the_new_vocab(trained):
    nlp = spacy.blank("en")
    nlp.add_pipe("hucrf_tagger", source=toy.copy_of(trained))
    assert toy.ents(nlp("Cy likes tea .")) == [("Cy", "PER"), ("tea", "FOOD")]


def test_two_processes(trained):
    nlp = toy.copy_of(trained, confidence=True)
    docs = list(nlp.pipe([TEXT, "", TEXT] * 2, n_process=2, batch_size=2))
    assert [toy.ents(doc) for doc in docs] == [ENTS, [], ENTS] * 2
    assert docs[-1].ents[0]._.hucrf_tagger_confidence > 0.9


@pytest.fixture
def config(tmp_path):
    DocBin(docs=toy.references(spacy.blank("en").vocab)).to_disk(tmp_path / "data.spacy")
    config = toy.blank().config
    config["paths"].update(train=str(tmp_path / "data.spacy"), dev=str(tmp_path / "data.spacy"))
    config["training"].update(max_epochs=8, eval_frequency=7)
    config["training"]["batcher"] = {"@batchers": "spacy.batch_by_sequence.v1", "size": 40}
    return config


def run_training(config, folder):
    config.to_disk(folder / "config.cfg")
    train(folder / "config.cfg", folder / "out")
    return spacy.load(folder / "out" / "model-best")


@pytest.mark.parametrize("reader", ["spacy.Corpus.v1", "spacy_hucrf.Corpus.v1"])
def test_debug_config_train_and_evaluate(config, tmp_path, capsys, reader):
    for part in ("train", "dev"):
        if config["corpora"][part]["@readers"] != reader:
            config["corpora"][part] = {"@readers": reader, "path": config["paths"][part]}
    assert toy.ents(run_training(config, tmp_path)(TEXT)) == ENTS
    debug_config(tmp_path / "config.cfg")
    assert "Config is valid" in capsys.readouterr().out
    assert evaluate(str(tmp_path / "out" / "model-best"), tmp_path / "data.spacy")["ents_f"] == 1


@pytest.mark.parametrize(
    "preset, score", [("ner", "ents_f"), ("pos", "pos_acc"), ("slots", "ents_f")]
)
def test_the_papers_presets_train(config, tmp_path, preset, score):
    paper = spacy.util.load_config(Path(__file__).parents[2] / "configs" / f"paper-{preset}.cfg")
    paper["paths"].update(train=config["paths"]["train"], dev=config["paths"]["dev"])
    paper["training"].update(max_steps=2, eval_frequency=2)
    assert run_training(paper, tmp_path).meta["performance"][score] > 0.8


def test_output_to_spans_is_scored_under_its_key(config, tmp_path):
    config["components"]["hucrf_tagger"]["spans_key"] = "found"
    config["training"]["score_weights"]["spans_found_f"] = 1.0
    assert run_training(config, tmp_path).meta["performance"]["spans_found_f"] == 1


@pytest.mark.parametrize("frozen", [True, False])
def test_sourced_frozen_and_annotating_components(trained, config, tmp_path, frozen):
    trained.to_disk(tmp_path / "source")
    config["nlp"]["pipeline"] = ["first", "pos"]
    config["components"] = {
        "first": {"source": str(tmp_path / "source"), "component": "hucrf_tagger"},
        "pos": {"factory": "hucrf_tagger", **toy.config(target="pos")},
    }
    config["initialize"]["components"] = {}
    config["training"].update(frozen_components=["first"] * frozen, annotating_components=["first"])
    nlp = run_training(config, tmp_path)
    assert (nlp.get_pipe("first").to_bytes() == toy.pipe(trained).to_bytes()) == frozen
    assert toy.ents(nlp(TEXT)) == ENTS
    assert [token.pos_ for token in nlp(TEXT)] == toy.POS


def test_tag_words(trained):
    sentences = [TEXT.split(), [], ["buy", "eggs", "lemon", " ", "juice", "now"]]
    assert toy.pipe(trained).tag_words(sentences) == [
        ["B-PER", "I-PER", "O", "O", "B-LOC", "I-LOC", "O"],
        [],
        ["O", "B-FOOD", "B-FOOD", "I-FOOD", "I-FOOD", "O"],
    ]
    with pytest.raises(HucrfError, match="list of sentences"):
        toy.pipe(trained).tag_words(TEXT.split())
    for odd in (None, iter(["Ann"]), [1]):
        with pytest.raises(HucrfError, match="list of strings"):
            toy.pipe(trained).tag_words([odd])
    assert toy.pipe(trained).tag_words([np.array(sentences[0])])[0][0] == "B-PER"


def test_a_compact_model_is_smaller_tags_alike_and_trains_on(trained):
    nlp = toy.copy_of(trained)
    toy.pipe(nlp).compact()
    nlp = toy.copy_of(nlp)
    assert len(toy.pipe(nlp).to_bytes()) < len(toy.pipe(trained).to_bytes()) / 2
    assert nlp.evaluate(toy.examples_of(nlp))["ents_f"] == 1
    toy.update(nlp, toy.examples_of(nlp), 1)
    assert toy.ents(nlp(TEXT)) == ENTS


def test_a_lexicon_finds_unseen_names_and_is_stored_in_the_model(tmp_path):
    path = tmp_path / "places.txt"
    path.write_text("\n".join([*toy.VALUES["LOC"], "la paz"]))
    nlp = toy.blank({"lexicons": {"places": str(path)}}, templates=["lexicon:places[0]"])
    toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=["LOC"])), 20)
    nlp.to_disk(tmp_path / "model")
    path.unlink()
    assert toy.ents(spacy.load(tmp_path / "model")("La Plata or La Paz")) == [("La Paz", "LOC")]


def test_pipeline_vectors_carry_labels_to_unseen_words(tmp_path):
    nlp = toy.blank(target="tag", templates=["pipeline_vector[0]"])
    for word, vector in {"cat": [1, 0], "dog": [2, 0.2], "ran": [0, 1], "sat": [0.1, 3]}.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    toy.train(
        nlp, toy.examples_of(nlp, [Doc(nlp.vocab, [w], tags=[w]) for w in ("cat", "ran")] * 9)
    )
    nlp.to_disk(tmp_path)
    assert [token.tag_ for token in spacy.load(tmp_path)("sat Dog")] == ["ran", "cat"]
    with pytest.raises(HucrfError, match="2-wide vectors"):
        toy.copy_of(nlp, target="tag")("dog")


def test_text_without_spaces_or_case():
    nlp = toy.blank(lang="zh")
    ents = ["O", "O", "B-地名", "I-地名"]
    docs = [Doc(nlp.vocab, list(text), [False] * 4, ents=ents) for text in ("我去北京", "他在上海")]
    toy.train(nlp, toy.examples_of(nlp, docs * 5))
    assert toy.ents(nlp("他去上海")) == [("上海", "地名")]


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"target": "lemma"}, "one of ents, spans, tag, pos, morph"),
        ({"hidden": 0}, "from 1 to 1,024"),
        ({"hidden": 1025}, "from 1 to 1,024"),
        ({"threads": 0}, "whole number from 1 to 256, not 0"),
        ({"annotated_labels": []}, "`annotated_labels` is empty"),
        ({"target": "tag", "spans_key": "x"}, 'need target = "ents"'),
        ({"trainer": {"rate": 1}}, "no trainer setting 'rate'"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(HucrfError, match=message):
        toy.blank(**settings)


def test_bad_labels_are_refused():
    with pytest.raises(HucrfError, match="no ents labels"):
        toy.blank().initialize()
    with pytest.raises(HucrfError, match="not a Universal POS tag"):
        toy.pipe(toy.blank(target="pos")).add_label("NN")
    with pytest.raises(HucrfError, match="too many labels"):
        toy.train(toy.blank({"labels": [f"L{i}" for i in range(501)]}))


def test_a_text_or_a_doc_in_the_wrong_place_is_refused(trained):
    tagger = toy.pipe(trained)
    for method in (tagger, tagger.nbest, tagger.explain):
        with pytest.raises(HucrfError, match="takes a Doc, not str.*make_doc"):
            method(TEXT)
    with pytest.raises(TypeError, match="E978.*calibrate"):
        tagger.calibrate([trained(TEXT)])


def test_a_lexicon_that_no_template_reads_is_refused(tmp_path):
    (tmp_path / "places.txt").write_text("Lima\n")
    with pytest.raises(HucrfError, match=r'Add "lexicon:places\[0\]" to `templates`'):
        toy.train(toy.blank({"lexicons": {"places": str(tmp_path / "places.txt")}}))


def test_a_wrong_theta_path_leaves_a_trained_model_as_it_was(trained, tmp_path):
    nlp = toy.copy_of(trained)
    with pytest.raises(HucrfError, match="absent is missing"):
        toy.pipe(nlp).initialize(lambda: toy.examples_of(nlp), theta=tmp_path / "absent")
    assert toy.ents(nlp(TEXT)) == ENTS
