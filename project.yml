title: "A pre-trained hidden-unit CRF tagger"
description: >
  Raw text and labelled files in, an installable tagger out. Run it with
  `python -m spacy project run all . --vars.NAME VALUE`. Paths are relative to this folder.

vars:
  # starter, ewt, wnut17, snips, conll2003, conll2003-pos, conll2003-chunks, atis, ewt-morph or
  # mine. The starter is synthetic.
  corpus: "starter"
  # A folder with your copies of the named corpora.
  data_dir: ""
  # Names the results. By default, the corpus.
  name: ""
  version: "0.1.0"
  # Put the wheel in a folder with all that it needs, for a machine with no network.
  bundle: false
  # For the corpus "mine". A missing dev or test file is split off the training file.
  train: ""
  dev: ""
  test: ""
  # ents, spans, tag, pos or morph. By default ents, or spans if the labels overlap.
  target: ""
  # A spaCy language code. By default, en.
  lang: ""
  # Flags of `hucrf convert`, as in "encoding=cp1252 tag-column=4 features=tag=2".
  convert: ""
  # A file or folder of unlabeled text, used together with the training text.
  raw: ""
  raw_encoding: "utf-8"
  # Terms and patterns, with or in place of labels: a table of label and term or regex, a folder of
  # LABEL.txt lists, or spaCy's ruler patterns.
  rules: ""
  # cca, cca-multisense, brown, mssg, np-mssg, vectors, rbm, gaussian or none
  pretrain: "cca-multisense"
  # cca, cw, hlbl, none, hf:MODEL for a transformer's subword vectors, or a pipeline
  vectors: "cca"
  # What labels the raw text for a second model: hf:MODEL, a spaCy pipeline, an annotated file, self
  # or none. auto is self where there is raw text and few labels. An encoder, such as
  # hf:FacebookAI/roberta-base, also gives training/NAME/model-teacher.
  teacher: "auto"
  # The most words that it labels. 0 is the default of `hucrf teach`.
  teacher_words: 0
  # Its labels as yours, as in "PERSON=PER,GPE=LOC".
  teacher_labels: ""
  # For cross-validation. It finds suspect labels, and gives the score where there are few labels
  # and no test file. 0 does without.
  folds: 5
  # A file in configs/, less its suffix. By default, the one that suits the data.
  preset: ""
  # A Python file that registers word attributes or extensions.
  code: ""
  seed: 0
  # Added to the seed for the last training alone, to see how much its scores vary.
  train_seed: 0
  # The most features that pre-training keeps. 0 is the preset's.
  max_rows: 0
  # Worker processes (0: one a core), or the address of a Dask scheduler.
  workers: 0
  scheduler: ""
  # Run every step again, changed or not.
  force: false

workflows:
  all:
    - steps

# The steps list no deps or outputs, because they skip themselves: work/NAME/STEP.done records
# what each one read and wrote. project.lock would remember only the last NAME. So
# `spacy project push` and `pull` have nothing to move: copy work/, training/ and metrics/ instead.
commands:
  - name: steps
    help: "Run all the steps below in one process, which spares each the start of Python and spaCy"
    script:
      - >-
        python -m spacy hucrf start --all
        "corpus=${vars.corpus}" "data_dir=${vars.data_dir}" "name=${vars.name}"
        "version=${vars.version}" "bundle=${vars.bundle}" "train=${vars.train}" "dev=${vars.dev}"
        "test=${vars.test}" "target=${vars.target}" "lang=${vars.lang}" "convert=${vars.convert}"
        "raw=${vars.raw}" "raw_encoding=${vars.raw_encoding}" "rules=${vars.rules}"
        "pretrain=${vars.pretrain}" "vectors=${vars.vectors}" "teacher=${vars.teacher}"
        "teacher_words=${vars.teacher_words}" "teacher_labels=${vars.teacher_labels}"
        "folds=${vars.folds}" "preset=${vars.preset}" "code=${vars.code}" "seed=${vars.seed}"
        "train_seed=${vars.train_seed}" "max_rows=${vars.max_rows}" "workers=${vars.workers}"
        "scheduler=${vars.scheduler}" "force=${vars.force}"

  - name: corpus
    help: "Fix the settings for all later steps, and convert the labelled data"
    script:
      - >-
        python -m spacy hucrf start
        "corpus=${vars.corpus}" "data_dir=${vars.data_dir}" "name=${vars.name}"
        "version=${vars.version}" "bundle=${vars.bundle}" "train=${vars.train}" "dev=${vars.dev}"
        "test=${vars.test}" "target=${vars.target}" "lang=${vars.lang}" "convert=${vars.convert}"
        "raw=${vars.raw}" "raw_encoding=${vars.raw_encoding}" "rules=${vars.rules}"
        "pretrain=${vars.pretrain}" "vectors=${vars.vectors}" "teacher=${vars.teacher}"
        "teacher_words=${vars.teacher_words}" "teacher_labels=${vars.teacher_labels}"
        "folds=${vars.folds}" "preset=${vars.preset}" "code=${vars.code}" "seed=${vars.seed}"
        "train_seed=${vars.train_seed}" "max_rows=${vars.max_rows}" "workers=${vars.workers}"
        "scheduler=${vars.scheduler}" "force=${vars.force}"

  - name: clusters
    help: "Tokenise the raw text and cluster its words"
    script:
      - python -m spacy hucrf step clusters --corpus=${vars.corpus} --name=${vars.name}

  - name: pretrain
    help: "Learn the feature weights from the clustered text"
    script:
      - python -m spacy hucrf step pretrain --corpus=${vars.corpus} --name=${vars.name}

  - name: train
    help: "Train and calibrate training/NAME/model-best"
    script:
      - python -m spacy hucrf step train --corpus=${vars.corpus} --name=${vars.name}

  - name: teach
    help: "Train the teacher, let it label raw text, train a student, and keep the better model"
    script:
      - python -m spacy hucrf step teach --corpus=${vars.corpus} --name=${vars.name}

  - name: check
    help: "Cross-validate. With few labels and no test file, then train on all the labels"
    script:
      - python -m spacy hucrf step check --corpus=${vars.corpus} --name=${vars.name}

  - name: evaluate
    help: "Write the scores to metrics/NAME.json"
    script:
      - python -m spacy hucrf step evaluate --corpus=${vars.corpus} --name=${vars.name}

  - name: package
    help: "Build a wheel of the compact model in packages/"
    script:
      - python -m spacy hucrf step package --corpus=${vars.corpus} --name=${vars.name}

  - name: report
    help: "Write metrics/NAME.html, and sum up the results"
    script:
      - python -m spacy hucrf step report --corpus=${vars.corpus} --name=${vars.name}
