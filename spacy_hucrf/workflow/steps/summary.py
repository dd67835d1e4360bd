"""What a run prints at its end."""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from ...base.console import command_line
from ...base.records import read_record
from ...corpus.sentences import given_sentences
from ...learning.teach.settings import SELF
from ...model.credits import describe_credits
from ...model.features.token_attributes import unannotated
from ...model.intents import intent_of
from ...model.targets import ENTS
from ...model.text.absent import takes_text
from ...pipeline.needs import given_annotation
from ...tools import models
from ...tools.judge.curve import verdict
from ...tools.judge.scores import TEACHER, aligned, table
from ...tools.shipping.package import PLUGIN, install_command, module_name, plugin_url
from ..prepare.data import FEW_TOKENS
from ..results import Results
from ..settings import Settings
from ..variables import NO_TEACHER

_EXAMPLE_TOKENS = 14


def summary(s: Settings, results: Results, nlp: Language, of_rules: list[str]) -> list[str]:
    docs = models.read_references(nlp, s.shown_part, s.target)[:200]
    origin = "the test part" if s.test_part else "your labels" if s.dev_part else "your text"
    if not (s.test_part or s.dev_part):
        docs = [example.predicted for example in models.tagged(nlp, docs)]
    curve = results.checks.get("curve")
    spans = [s for d in docs for s in given_sentences(d)]
    example = min(spans, key=lambda span: (not span.ents, abs(len(span) - _EXAMPLE_TOKENS)))
    example, given = example[: 3 * _EXAMPLE_TOKENS], given_annotation(nlp)
    if given or not takes_text(nlp):  # which the sentence alone may lack
        shown = nlp(unannotated(example.doc, given))[example.start : example.end].as_doc()
    else:
        shown = nlp(example.text.strip())
    needs = f"It tags Docs on which you have set {', '.join(f'token.{name}' for name in given)}."
    url = plugin_url()
    install = command_line("pip", "install", s.wheel.absolute())
    if s.bundle:
        elsewhere = "Or on any machine of this kind, from a copy of this folder:"
        install = install_command(s.wheel.parent, module_name(s.lang, s.name))
    elif url:
        elsewhere = f"Or in another environment, where pip also installs {PLUGIN} from {url}:"
    else:
        elsewhere = f"Or in another environment, once you have installed {PLUGIN} there:"
    teaching = []
    if told := results.teaching_told():
        teaching = ["On the dev part:", *(f"  {line}" for line in aligned(told[0])), told[1], ""]
    synthetic = "Scores on synthetic data show that the workflow runs, and nothing about real text."
    return [
        "",
        s.recipe,
        *teaching,
        *table(scores := read_record(s.metrics), s.target),
        *filter(None, [results.method_of_scoring(), curve and verdict(curve)]),
        *of_rules,
        *_about_the_teacher(s, scores),
        *[synthetic] * s.synthetic,
        *(f"Warning: {caution}" for caution in s.summary.cautions),
        *(f"Borrows from {credit}" for credit in describe_credits(nlp.meta)),
        *[f"Outputs that you had changed are kept in {s.edited}"] * s.edited.is_dir(),
        f"All scores: {s.metrics}. Errors and clusters: {s.report}",
        "",
        f"Example from {origin}: {s.target.shown(shown)}",
        *[f"Its intent: {intent_of(shown)}"] * bool(shown.cats),
        *([needs] if given else []),
        "",
        f"Load it here{f', after importing {s.code}' if s.code else ''}:",
        f'  nlp = spacy.load("{s.model.as_posix()}")',
        elsewhere,
        f"  {install}",
        f'  nlp = spacy.load("{module_name(s.lang, s.name)}")',
        "",
        *_next_commands(s, takes_text(nlp) and not given, bool(results.checks)),
    ]


def _about_the_teacher(s: Settings, scores: dict[str, Any]) -> list[str]:
    if s.trains_teacher:
        return [
            f"{s.model.name} tags {scores['speed']:,.0f} words a second here, and the teacher "
            f"{scores[TEACHER]['speed']:,.0f}. The teacher is {s.teacher_model.as_posix()}, a "
            "pipeline that needs torch. To ship it:",
            _command(s, "package", s.teacher_model, s.wheel.parent, name=f"{s.name}-teacher"),
        ]
    if s.teacher not in (SELF, NO_TEACHER) or s.synthetic or sum(s.summary.lengths) >= FEW_TOKENS:
        return []
    model = "roberta-base" if s.lang == "en" else "xlm-roberta-base"
    gains = "this model" if s.raw else "a second, slow model, or with --vars.raw to this one"
    case, figures = "few labels", "7 to 28 F1 from 100 or 200 sentences, and 4 from 1,000"
    if not s.summary.lengths:
        case, figures = "rules alone", "about 19 F1 with a short list, and 1.5 with a full one"
    return [
        f"With {case}, a transformer as teacher brings much to {gains}: on our entity benchmarks, "
        f"{figures}. It takes some minutes and a download. "
        f"Add: --vars.teacher hf:FacebookAI/{model}"
    ]


def _command(s: Settings, verb: str, *arguments: object, **flags: object) -> str:
    script = shutil.which("hucrf", path=Path(sys.executable).parent)
    program = Path(script or sys.executable)
    program = program.relative_to(Path.cwd()) if program.is_relative_to(Path.cwd()) else program
    module = () if script else ("-m", "spacy_hucrf")
    flags["code"] = s.code
    given = (word for name, x in flags.items() if x for word in (f"--{name}", x))
    return f"  {command_line(program, *module, verb, *arguments, *given)}"


def _next_commands(s: Settings, from_text: bool, is_audited: bool) -> list[str]:
    line = partial(_command, s)
    text = (s.raw or "TEXTS") if from_text else "DATA.spacy"
    encoding = s.raw_encoding if s.raw_encoding != "utf-8" else ""
    audit = line(
        "audit",
        s.train or s.part("train"),
        "suspects.jsonl",
        target=s.target != ENTS and s.target,
        lang=s.lang != "en" and s.lang,
        convert=s.convert,
    )
    audited = f" ({s.suspects} has this run's list)" if is_audited else ""
    return [
        f"Next, in {Path.cwd()}{'' if text == s.raw else f', with your own {text}'}:",
        *[f"Find slips in the labels{audited}:", audit] * bool(s.summary.lengths),
        "Pick the sentences most worth labelling next:",
        line("suggest", s.model, text, "to-label.jsonl", n=100, encoding=encoding),
        "Tag the text:",
        line("tag", s.model, text, "tagged.jsonl", encoding=encoding),
    ]
