"""`hucrf teach` with each kind of teacher, on the toy language."""

import json
from pathlib import Path

import numpy as np
import pytest
import spacy
import tiny
import toy
from spacy.tokens import Doc, DocBin
from typer.testing import CliRunner

from spacy_hucrf.cli import app
from spacy_hucrf.corpus.raw import read_docs
from spacy_hucrf.learning.teach import memory
from spacy_hucrf.learning.teach.teachers import SURE
from spacy_hucrf.learning.teach.transformer import LayersTeacher
from spacy_hucrf.model.hub.network import Network
from spacy_hucrf.model.targets import ANNOTATED_LABELS, TARGETS
from spacy_hucrf.pipeline.reader import create_reader

RAW = ["today Ann flew to Rome", "so Cy likes tea", "then we met Bo Lind in San Jose"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vocab = spacy.blank("xx").vocab
    DocBin(docs=toy.references(vocab, 60)).to_disk("train.spacy")
    DocBin(docs=toy.references(vocab, 12, seed=1)).to_disk("dev.spacy")
    Path("raw.txt").write_text("\n".join(RAW))


def teach(teacher, *flags, raw="raw.txt", exit_code=0):
    arguments = ["teach", teacher, "train.spacy", "dev.spacy", "out", "--lang=xx", *flags]
    result = CliRunner().invoke(app, arguments + ["--raw", raw] * bool(raw), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def taught(target="ents"):
    return {
        doc.text.strip(): TARGETS[target].read(doc) for doc in read_docs(Path("out/taught.spacy"))
    }


def record():
    return json.loads(Path("out/teacher.json").read_text())


def rules(*more):
    nlp = spacy.blank("xx")
    nlp.meta |= {"name": "rules", "license": "MIT"}
    values = {"PERSON": toy.VALUES["PER"], "loc": toy.VALUES["LOC"], "DATE": ["today"]}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": value} for label in values for value in values[label]]
    )
    for name in more:
        nlp.add_pipe(name)
    nlp.to_disk("rules")
    return "rules"


@pytest.mark.parametrize("more", [(), ("merge_entities",)])
def test_a_pipelines_labels_are_mapped_and_its_others_left_unknown(more):
    output = teach(rules(*more), "--teacher-labels", "PERSON=PER")
    assert "Only your own data teaches: FOOD" in output and "your labels: DATE" in output
    assert taught()[RAW[0]] == [None, "B-PER", "O", "O", "B-LOC"]
    assert taught()[RAW[2]] == ["O", "O", "O", "B-PER", "I-PER", "O", "B-LOC", "I-LOC"]
    assert record()["credit"] == {"name": "xx_rules 0.0.0", "license": "MIT"}
    assert record()["dev_score"] == pytest.approx(2 * 15 / (2 * 15 + 9))  # it misses all 9 foods
    teach("rules", "--teacher-labels", " PERSON = PER, DATE=O")
    assert taught()[RAW[0]][0] == "O"


def test_a_teachers_o_does_not_deny_a_label_that_it_lacks():
    Path("raw.txt").write_text("\n".join(f"so {name} likes tea" for name in toy.VALUES["PER"]))
    teach(rules(), "--teacher-labels", "PERSON=PER")

    def finds_food(masked):
        nlp = toy.train(toy.blank(lang="xx"))
        docs = list(DocBin().from_disk("out/taught.spacy").get_docs(nlp.vocab))
        for doc in docs * (not masked):
            del doc.user_data[ANNOTATED_LABELS]
        toy.update(nlp, toy.examples_of(nlp, [*docs * 30, *toy.references(nlp.vocab, 4)]), 20)
        return ("tea", "FOOD") in toy.ents(nlp("so Cy likes tea"))

    assert finds_food(masked=True) and not finds_food(masked=False)


def test_a_file_brings_its_own_text_less_the_dev_text():
    dev = next(read_docs(Path("dev.spacy"))).text
    lines = [{"text": text, "spans": [[0, 2, "PER"]] * (text != dev)} for text in ("Al sang", dev)]
    Path("llm.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "dev score: n/a" in teach("llm.jsonl", raw="")
    assert taught() == {"Al sang": ["B-PER", "O"]}
    assert (record()["left_out"], record()["credit"]["name"]) == (1, "llm.jsonl")


@pytest.mark.parametrize(
    ("target", "wanted"), [("ents", "B-LOC"), ("tag", "propn"), ("pos", "PROPN")]
)
def test_the_first_model_teaches_each_target(target, wanted):
    toy.train(toy.blank(lang="xx", target=target)).to_disk("first")
    teach("self", "--model=first", f"--target={target}")
    assert taught(target)[RAW[0]][-1] == wanted
    assert record()["credit"] is None and record()["dev_score"] == 1


def test_the_first_model_leaves_its_guesses_unknown():
    toy.train(toy.blank(lang="xx")).to_disk("first")
    Path("raw.txt").write_text("\n".join([*RAW, "zork Blip quux New Lind frob Di York"]))
    assert "trainer.dropout 0.5" in teach("self", "--model=first")
    nlp = spacy.load("first", config={"components.hucrf_tagger.confidence": True})
    for text, tags in taught().items():
        doc = nlp(text)
        sure = [token._.hucrf_tagger_confidence for token in doc]
        for ent in doc.ents:
            sure[ent.start : ent.end] = [ent._.hucrf_tagger_confidence] * len(ent)
        assert [tag is None for tag in tags] == [p < SURE for p in sure]
    assert {None, "O", "B-LOC"} <= {tag for tags in taught().values() for tag in tags}


@pytest.mark.parametrize("target", ["ents", "pos"])
def test_a_tagger_over_an_encoders_layers_teaches(target):
    toy.train(toy.blank(lang="xx", target=target)).to_disk("first")
    Path("raw.txt").write_text("\n".join([*RAW, "Ann likes tea " * 40]))  # longer than a window
    teach(tiny.transformer(Path("tiny")), f"--target={target}", "--model=first", "--words=140")
    assert record()["dev_score"] > 0.8
    assert record()["credit"] == {"name": "tiny", "license": "cc-by-4.0"}
    assert all(None not in tags for tags in taught(target).values())
    assert record()["words"] == 137


@pytest.mark.parametrize(
    ("says", "tags"),
    [
        ("B-per", ["B-PER"] * 4),
        ("S-PER", ["B-PER"] * 4),
        ("I-PER", ["B-PER", *["I-PER"] * 3]),
        ("LOC", ["B-LOC", *["I-LOC"] * 3]),
    ],
)
def test_a_classifier_is_used_as_it_is_in_any_scheme(says, tags):
    output = teach(tiny.transformer(Path("tiny"), ["O", says], says))
    assert "Training" not in output and taught()[RAW[1]] == tags


@pytest.mark.parametrize(
    ("said", "given"),
    [
        ("O PER-B PER-I PER-B", ""),
        ("O PER-B PER-I PER-B [PAD]", ""),
        ("O PER_B PER_E PER_S", ""),
        ("o b-per i-per b-per", ""),
        ("O B-PER I-PER B-PER [CLS] X", ""),
        ("O PERSON-B PERSON-I PERSON-B", "PERSON=PER"),
        ("O PERSON-B PERSON-I PERSON-B", "PERSON-B=PER,PERSON-I=PER"),
        ("O B I B", "ENTITY=PER"),
        ("O B I B", "B=B-PER,I=I-PER"),
        ("LABEL_0 LABEL_1 LABEL_2 LABEL_1", "LABEL_0=O,LABEL_1=B-PER,LABEL_2=I-PER"),
        ("LABEL_0 LABEL_1 LABEL_2 LABEL_3", "LABEL_0=O,LABEL_1=PER-B,LABEL_2=PER-L,LABEL_3=PER-U"),
    ],
)
def test_a_classifiers_tags_are_read_as_convert_reads_them(said, given, monkeypatch):
    classes = sorted(set(said := said.split()))
    says_in_turn(monkeypatch, [classes.index(tag) for tag in said[:4]])
    words = ["so", "Bo", " ", "Lind", "Ann"]
    DocBin(docs=[Doc(spacy.blank("xx").vocab, words)]).to_disk("r.spacy")
    teacher = tiny.transformer(Path("tiny"), classes, said[0])
    teach(teacher, f"--teacher-labels={given}", raw="r.spacy")
    assert [*taught().values()] == [["O", "B-PER", "I-PER", "I-PER", "B-PER"]]


def test_a_files_labels_can_be_mapped_to_whole_tags():
    Path("said.conll").write_text("so\tO\nAnn\tLABEL_1\nBo\tLABEL_1\nLind\tLABEL_2\n")
    teach("said.conll", "--teacher-labels=LABEL_1=B-PER,LABEL_2=I-PER", raw="")
    assert [*taught().values()] == [["O", "B-PER", "B-PER", "I-PER"]]


def says_in_turn(monkeypatch, numbers):
    def run(self, windows):
        for window in windows:
            scores = np.zeros((len(window.pieces), max(numbers) + 1))
            scores[window.edges[:-1], np.resize(numbers, len(window.words))] = 1
            yield window, scores

    monkeypatch.setattr(Network, "run", run)


def test_classes_of_one_label_are_one_entity_within_a_sentence(monkeypatch):
    says_in_turn(monkeypatch, [0, 1])
    words = ["Bo", "Lind", "Di", "Moss"]
    doc = Doc(spacy.blank("xx").vocab, words, sent_starts=[1, -1, 1, -1])
    DocBin(docs=[doc]).to_disk("r.spacy")
    teacher = tiny.transformer(Path("tiny"), ["FIRST", "LAST"], "LAST")
    teach(teacher, "--teacher-labels=FIRST=PER,LAST=PER", raw="r.spacy")
    assert [*taught().values()] == [["B-PER", "I-PER"] * 2]


def test_a_special_token_without_an_embedding_does_not_stop_a_teacher():
    teacher, whole = tiny.transformer(Path("tiny"), ["O", "S-PER"], "S-PER"), tiny.tokenizer()
    whole["added_tokens"].append(tiny.special(late := len(whole["model"]["vocab"]), "tea"))
    Path("tiny/tokenizer.json").write_text(json.dumps(whole))
    teach(teacher)
    assert taught()[RAW[1]] == ["B-PER"] * 4
    whole["post_processor"]["cls"] = ["tea", late]
    Path("tiny/tokenizer.json").write_text(json.dumps(whole))
    assert "around every text" in teach(teacher, exit_code=1)


def test_a_killed_run_resumes_to_the_same_result_and_a_finished_one_is_skipped(monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_TOKENS", 1)
    teacher = tiny.transformer(Path("tiny"))

    def killed_after(n, owner, name, *flags):
        real, calls = getattr(owner, name), iter(range(n))

        def dying(*arguments):
            if next(calls, None) is None:
                raise MemoryError
            return real(*arguments)

        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(owner, name, dying)
            teach(teacher, *flags)

    teach(teacher)
    wanted = taught()
    assert "Skipping 'teach'" in teach(teacher)
    Path("out/taught.spacy").unlink()
    killed_after(14, LayersTeacher, "label", "--force")
    output = teach(teacher)
    assert "are labelled already" in output
    assert taught() == wanted


def test_new_labels_do_not_run_the_transformer_again(monkeypatch):
    teach(teacher := tiny.transformer(Path("tiny")))
    DocBin(docs=list(read_docs(Path("train.spacy")))[5:]).to_disk("train.spacy")
    monkeypatch.delattr(Network, "run")
    assert "Labelling the raw text" in teach(teacher)


@pytest.mark.parametrize(
    ("teacher", "flags", "raw", "message"),
    [
        ("nobody", [], "raw.txt", "There is no teacher 'nobody'"),
        ("click", [], "raw.txt", "There is no teacher 'click'"),
        ("self", ["--model=gone"], "raw.txt", "gone is not a trained pipeline"),
        ("self", [], "raw.txt", "Name it with --model"),
        ("rules", [], "", "needs raw text"),
        ("rules", [], "dev.spacy", "no text besides the training, dev and test"),
        ("rules", ["--teacher-labels=PERSON=WHO"], "raw.txt", "part has: FOOD, LOC, PER"),
        ("rules", ["--target=pos"], "raw.txt", "shares no pos label"),
        ("rules", ["--words=-1"], "raw.txt", "--words must be"),
    ],
)
def test_faults_are_refused_with_their_cure(teacher, flags, raw, message):
    rules()
    assert message in teach(teacher, *flags, raw=raw, exit_code=1)
    assert not Path("out").exists()


def test_raw_text_is_not_cut_into_tokens_unlike_the_labelled_ones():
    doc = Doc(spacy.blank("xx").vocab, ["张三", "飞往", "北京"], ents=["B-PER", "O", "B-LOC"])
    DocBin(docs=[doc]).to_disk("train.spacy")
    assert "tokens of another kind" in teach(rules(), exit_code=1)
    DocBin(docs=[Doc(doc.vocab, ["李四", "来了"])]).to_disk("r.spacy")
    teach("rules", raw="r.spacy")


def test_a_models_own_code_is_never_run():
    teacher = tiny.transformer(Path("tiny"))
    Path("tiny/own.py").write_text("open('ran', 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    Path("tiny/config.json").write_text(json.dumps(config))
    assert "own code is never run" in teach(teacher, exit_code=1)
    assert not Path("ran").exists()


def test_a_folder_of_the_users_is_not_replaced():
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert "left alone" in teach(rules(), exit_code=1)


def test_a_real_classifier_finds_names():
    model = "hf:dslim/bert-base-NER"
    words = ["Angela", "Merkel", "\n", "visited", "Buenos", "\n", "Aires", "."]
    DocBin(docs=[Doc(spacy.blank("xx").vocab, words, sent_starts=[1] + [-1] * 7)]).to_disk(
        "r.spacy"
    )
    teach(model, raw="r.spacy")
    assert [*taught().values()] == [["B-PER", "I-PER", "O", "O", "B-LOC", "I-LOC", "I-LOC", "O"]]
    assert record()["credit"]["license"] == "mit"


def test_one_teacher_is_remembered_apart_for_each_target():
    nlp = toy.train(toy.blank(lang="xx"))
    nlp.add_pipe("attribute_ruler").add([[{}]], {"POS": "X"})
    nlp.to_disk("both")
    teach("both")
    teach("both", "--target=pos")
    assert taught("pos")[RAW[1]] == ["X"] * 4


def test_a_files_own_masks_are_kept():
    vocab = spacy.blank("xx").vocab
    texts = {
        "PER": ["Al", "saw", "Lima"],
        "LOC": ["Lima", "is", "far"],
        "FOOD": ["Rye", "is", "it"],
    }
    docs = [Doc(vocab, words, ents=[f"B-{label}", "O", "O"]) for label, words in texts.items()]
    docs[0].user_data[ANNOTATED_LABELS] = ["PER"]
    DocBin(docs=docs, store_user_data=True).to_disk("said.spacy")
    teach("said.spacy", raw="")
    found = DocBin().from_disk("out/taught.spacy").get_docs(vocab)
    masks = {doc[0].text: doc.user_data.get(ANNOTATED_LABELS) for doc in found}
    assert masks == {"Al": ("PER",), "Lima": None, "Rye": None}


def test_a_files_tags_can_be_mapped_to_universal_pos():
    Path("llm.txt").write_text("Al/NNP ,/, sang/VBD\nhe/PRP sang/VBD")
    teach("llm.txt", "--target=pos", "--teacher-labels=NNP=PROPN,,=PUNCT,VBD=VERB", raw="")
    assert taught("pos") == {"Al , sang": ["PROPN", "PUNCT", "VERB"], "he sang": [None, "VERB"]}


def test_plain_training_credits_the_teacher():
    teach(rules())
    nlp = spacy.blank("xx")
    next(create_reader(Path("out"))(nlp))
    assert nlp.meta["sources"] == [{"name": "xx_rules 0.0.0", "license": "MIT", "use": "teacher"}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (None, "git lfs pull"),
        ({"vocab_size": 9}, "9 embeddings"),
        ({"intermediate_size": 8}, "shape"),
    ],
)
def test_a_damaged_transformer_is_refused(change, message):
    teacher, config = tiny.transformer(Path("tiny")), Path("tiny/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | (change or {})))
    if not change:
        Path("tiny/model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    assert message in teach(teacher, exit_code=1)
