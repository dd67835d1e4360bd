"""The step `corpus`, which also refuses whatever would fail only after the long steps."""

from pathlib import Path

from ...base import progress
from ...base.configs import files_named
from ...base.errors import HucrfError
from ...base.inputs import refuse_overlap
from ...base.outputs import withdrawn
from ...corpus import raw
from ...corpus.language import blank
from ...corpus.named import PARTS
from ...learning.sections import SECTION, Section
from ...pipeline.needs import given_annotation
from ..prepare import data, fitting
from ..prepare.config import fitted_config, write_config
from ..prepare.preflight import check_config
from ..prepare.rules import prepare_rules, rule_files
from ..prepare.teacher import with_teacher_checked
from ..settings import Settings
from ..variables import MINE, STARTER
from .shipping import refuse_twins


def corpus(s: Settings) -> None:
    """Fix the settings for all later steps, and convert the labelled data"""
    progress.say(f"Settings in force:\n{s}")
    _refuse_own_outputs(s)
    with withdrawn(s.saved):
        refuse_twins(s)
        _check_raw_text(s)
        _convert(s)
        s = fitting.fitted(s)
        if s.rules:
            prepare_rules(s)
        _configure(s).save()


def _refuse_own_outputs(s: Settings) -> None:
    """A run reads its own files between steps, so what the user gives it is checked here."""
    named = [Path(path) for path in (s.raw, s.rules, s.code) if path]
    teacher = [Path(s.teacher)] if Path(s.teacher).is_file() else []
    in_preset = files_named(s.preset_file, but=("train", "dev", "theta", "logger"))  # set by us
    given = [*data.sources(s), *named, *teacher, *filter(None, [s.pipeline]), *in_preset]
    results = s.metrics, s.suspects, s.rule_counts, s.new_terms, s.report, s.wheel
    refuse_overlap(given, [s.work, s.model, s.teacher_model, *results])


def _check_raw_text(s: Settings) -> None:
    for note in raw.check_files(s.raw_text, s.raw_encoding):
        progress.say(progress.printable(note))
    if any(path.suffix != ".spacy" for path in raw.list_files(s.raw_text)):
        blank(s.tokenizing).make_doc("")  # refuses if its package is absent


def _convert(s: Settings) -> None:
    given, sources = [part for part in PARTS if getattr(s, part)], data.sources(s)
    sources += rule_files(s) + ([] if s.train or s.corpus != MINE else raw.list_files(s.raw_text))
    names = [path.name for path in sources]  # in a folder, they pair the files and order them
    encoding = s.raw_encoding if s.corpus == STARTER else None
    folds = s.folds > 0 and [getattr(s, part) for part in given]  # audited lines name their files
    split_seed = s.seed if 0 < len(given) < len(PARTS) else None
    reading = s.corpus, s.target, s.read_options(), given, names, encoding
    s.stamps.run(
        "corpus",
        lambda: fitting.prepare(s),
        values=(reading, fitting.options(s), split_seed, folds),
        inputs=[*sources, s.tokenizing.code],
        outputs=[s.parts, s.fitted],
    )


def _configure(s: Settings) -> Settings:
    """Write the run's config, and settle its teacher."""
    progress.say(s.recipe)
    for caution in s.summary.cautions:
        progress.say(progress.printable(f"Warning: {caution}"))
    config = fitted_config(s)
    from_data = given_annotation(check_config(config, s.preset_file))
    if from_data and s.spreads_rules:
        raise HucrfError(
            f"The tagger reads {', '.join(from_data)} from your labelled data, and the text that "
            "rules label has none. Do without those features, or without --vars.rules."
        )
    data.check_annotation(s, from_data)
    section = Section(config.interpolate()[SECTION], s.preset_file)
    section.cluster(s.method or "cca", s.target.n_tags(len(s.summary.labels)), seed=s.seed)
    section.pretrain()
    s = with_teacher_checked(s, section.teaches_itself, from_data)
    write_config(s, config)
    return s
