"""The variables of project.yml, checked and with their defaults filled in."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version
from spacy import util

from ..base.checks import one_of, whole
from ..base.errors import HucrfError
from ..base.records import write_record
from ..corpus.labelled import ReadOptions
from ..corpus.labelled.options import parse_options
from ..corpus.language import Tokenizing
from ..corpus.named import CORPORA, PARTS
from ..learning.pretrain.settings import PretrainSettings
from ..learning.teach.settings import MAX_WORDS
from ..learning.teach.teachers import pipeline_folder
from ..model.hub.model import PREFIX
from ..model.intents import INTENT
from ..model.targets import ENTS, TARGETS, Target, target_named
from ..tools.judge.folds import MAX_FOLDS
from ..tools.shipping.package import module_name, wheel_name
from .edits import RunStamps
from .layout import Layout
from .typed import spells
from .variables import AUTO, MINE, NO_TEACHER, Variables, corpus_for

# --vars.pretrain: (the clustering method, the objective that θ is trained for)
SYSTEMS: dict[str, tuple[str | None, str | None]] = {
    **{
        name: (name, "clusters")
        for name in ("cca-multisense", "cca", "brown", "mssg", "np-mssg", "vectors")
    },
    "rbm": ("cca", "rbm"),
    "gaussian": ("cca", None),
    "none": (None, None),
}
LANGUAGE_MODELS = ("cw", "hlbl")
CONFIGS, PACKAGES = Path("configs"), Path("packages")
SUMMARY = "train.json"
# Those that may take the place of the language's own, as blocks of a config.
TOKENIZERS = {
    "whitespace": {"@tokenizers": "spacy_hucrf.Whitespace.v1"},
    "characters": {"@tokenizers": "spacy.zh.ChineseTokenizer", "segmenter": "char"},
    "jieba": {"@tokenizers": "spacy.zh.ChineseTokenizer", "segmenter": "jieba"},
}


class Summary(NamedTuple):
    """What the config and the clusters need to know of the training part."""

    lengths: list[int]  # of each Doc
    labels: list[str]
    cautions: Sequence[str] = ()
    cross_validated: bool = False  # then there is no test part
    refitted: bool = False  # whether the last model is trained on "all", which is train and dev
    templated: bool = False  # whether the dev part took whole templates from the training part
    has_dev: bool = True  # a run from rules may have none, and no training part
    intents: Sequence[str] = ()


@dataclass(frozen=True)
class Settings(Variables, Layout):
    """Paths are relative to the project's folder, where weasel runs every step."""

    target: Target = Target("")  # until the corpus has said which  # noqa: RUF009
    preset_is_open: bool = False  # whether the data may yet choose another
    target_is_open: bool = False  # the same
    tokenizer: str = ""  # one of TOKENIZERS, if the data has chosen it
    trains_teacher: bool = False  # whether the teacher has proved to be an encoder

    @classmethod
    def from_vars(cls, given: Mapping[str, str]) -> "Settings":
        defaults = asdict(Variables())
        for name in given:
            one_of(defaults).check("A variable", name)
        values = {name: _typed(name, text, defaults[name]) for name, text in given.items() if text}
        settings = cls(**values)
        settings = replace(settings, corpus=corpus_for(settings.corpus, settings.rules))._filled()
        settings._check()
        return settings

    @classmethod
    def load(cls, name: str) -> "Settings":
        path = cls(name=name).saved
        if not path.is_file():
            raise HucrfError(f"{path} is missing. Run the step `corpus` first, or `all`.")
        saved = json.loads(path.read_bytes())
        return cls(**saved | {"target": TARGETS[saved["target"]]})

    def for_step(self, typed: Mapping[str, str]) -> "Settings":
        """Refuse variables that the step would ignore, because `corpus` has recorded others."""
        defaults = asdict(Variables())
        for name in sorted(typed.keys() & defaults.keys() - {"force", "name"}):
            text, recorded = typed[name], getattr(self, name)
            same = spells(text, str(recorded)) or text in ("", AUTO)
            if not same and _typed(name, text, defaults[name]) != recorded:
                raise HucrfError(
                    f"--vars.{name} is {text!r}, but the step `corpus` has recorded {recorded!r} "
                    f"for the name {self.name!r}. Run `all` with your variables: it skips whatever "
                    "they leave unchanged."
                )
        return replace(self, force=_typed("force", typed.get("force") or str(self.force), False))

    def save(self) -> None:
        write_record(asdict(self), self.saved)

    def __str__(self) -> str:
        values = asdict(self) | {"preset": "" if self.preset_is_open else self.preset}
        values |= {"target": ""} if self.target_is_open else {}
        shown = (name for name in asdict(Variables()) if values[name] != "")
        return "\n".join(f"  {name:<16}{values[name]}" for name in shown)

    def _filled(self) -> "Settings":
        one_of([*CORPORA, MINE]).check("--vars.corpus", self.corpus)
        if self.corpus == MINE:
            if not (self.train or (self.rules and self.raw)):
                raise HucrfError(
                    "--vars.corpus mine needs a labelled file: --vars.train FILE. Without labels, "
                    "give both --vars.rules and --vars.raw."
                )
            target, lang = target_named(self.target or ENTS, "--vars.target"), self.lang or "en"
            preset = (ENTS if target.spans else target).preset  # until the data has chosen
        else:
            named = CORPORA[self.corpus]
            target, lang, preset = named.target, named.lang, named.preset
            for name in (*PARTS, "convert", "target", "lang"):
                if getattr(self, name) not in ("", getattr(named, name, "")):
                    raise HucrfError(
                        f"--vars.{name} is for your own files, and the corpus is {self.corpus}. "
                        "Add --vars.corpus mine, or leave it out."
                    )
        return replace(
            self,
            name=self.name or self.corpus,
            target=target,
            lang=lang,
            preset=self.preset or preset,
            preset_is_open=self.corpus == MINE and not self.preset,
            target_is_open=self.corpus == MINE and not self.target,
        )

    def _check(self) -> None:
        """Refuse now what would otherwise fail only after the long steps."""
        check_release(self.name, self.version, "--vars.")
        one_of(SYSTEMS).check("--vars.pretrain", self.pretrain)
        presets = sorted(path.stem for path in CONFIGS.glob("*.cfg"))
        one_of(presets).check("--vars.preset", self.preset)
        for name in ("data_dir", *PARTS, "raw", "rules", "code"):
            if (path := getattr(self, name)) and not Path(path).exists():
                raise HucrfError(
                    f"--vars.{name}: {path} does not exist. A relative path starts at {Path.cwd()}."
                )
        if self.rules and not self.target.spans:
            raise HucrfError(f"--vars.rules marks entities, and the target is {self.target}.")
        PretrainSettings(max_rows=self.max_rows or 1)
        self.read_options()
        whole(2, MAX_FOLDS).or_else(0, "0").check("--vars.folds", self.folds)
        whole(0, MAX_WORDS).check("--vars.teacher_words", self.teacher_words)
        if self.teacher_labels and self.teacher in (AUTO, NO_TEACHER):
            raise HucrfError("--vars.teacher_labels needs a teacher. Name it with --vars.teacher.")
        if self.pretrain == "vectors" and not (self.language_model or self.pipeline):
            raise HucrfError("--vars.pretrain vectors needs --vars.vectors cw, hlbl or a pipeline.")
        if self.pretrain == "none" and self.language_model:
            raise HucrfError(
                f"--vars.vectors {self.vectors} needs the raw text, which --vars.pretrain none "
                "does not read. For vectors without pre-training, use --vars.pretrain gaussian."
            )
        if self.pipeline:
            path = self.pipeline / "meta.json"
            meta = util.load_meta(path) if path.is_file() else {}
            if not meta.get("vectors", {}).get("width") or meta["lang"] != self.lang:
                raise HucrfError(
                    "--vars.vectors must be cca, cw, hlbl, none, hf:MODEL, or the name or path of "
                    f"an installed spaCy pipeline that has vectors for the language {self.lang}, "
                    f"not {self.vectors!r}."
                )

    def read_options(self) -> ReadOptions:
        return parse_options(self.convert, "--vars.convert")

    @property
    def stamps(self) -> RunStamps:
        return RunStamps(self.work, self.force, layout=self)

    @property
    def summary(self) -> Summary:
        if not (path := self.parts / SUMMARY).is_file():
            raise HucrfError(f"{path} is missing. Run the step `corpus`, or `all`.")
        return Summary(**json.loads(path.read_bytes()))

    @property
    def scored(self) -> Target:
        """What the main score is of."""
        return self.target if self.summary.labels else INTENT

    @property
    def dev_part(self) -> Path | None:
        return self.part("dev") if self.summary.has_dev else None

    @property
    def test_part(self) -> Path | None:
        return self.part("test") if self.part("test").exists() else None

    @property
    def shown_part(self) -> Path:
        """Text to try the model on."""
        return self.test_part or self.dev_part or self.rule_text

    @property
    def wheel(self) -> Path:
        bundle = f"{module_name(self.lang, self.name)}-bundle" if self.bundle else ""
        return PACKAGES / bundle / wheel_name(self.lang, self.name, self.version)

    @property
    def raw_text(self) -> list[Path]:
        return [Path(self.raw)] if self.raw else []

    @property
    def spreads_rules(self) -> bool:
        """Whether rules label raw text. Without that, the model only holds them."""
        return bool(self.rules and self.raw)

    @property
    def teaches(self) -> bool:
        """Whether there is a student. An encoder is of use without one."""
        return self.teacher != NO_TEACHER and bool(self.raw or not self.trains_teacher)

    @property
    def subwords(self) -> str | None:
        return self.vectors if self.vectors.startswith(PREFIX) else None

    @property
    def synthetic(self) -> bool:
        return self.corpus != MINE and CORPORA[self.corpus].synthetic

    @property
    def method(self) -> str | None:
        return SYSTEMS[self.pretrain][0]

    @property
    def objective(self) -> str | None:
        return SYSTEMS[self.pretrain][1]

    @property
    def language_model(self) -> str | None:
        return self.vectors if self.vectors in LANGUAGE_MODELS else None

    @property
    def pipeline(self) -> Path | None:
        """The folder of the pipeline that --vars.vectors names."""
        if self.subwords or self.vectors in ("cca", "none", *LANGUAGE_MODELS):
            return None
        return pipeline_folder(self.vectors)

    @property
    def recipe(self) -> str:
        """A line that names what the data may have chosen."""
        other = " To choose another, pass --vars.preset." * self.preset_is_open
        cut = f" Tokenizer: {self.tokenizer}, which suits your tokens." * bool(self.tokenizer)
        nested = (
            " Target: spans, since your labels overlap. For the outermost alone, pass "
            "--vars.target ents."
        ) * (self.target_is_open and self.target.nests)
        return f"Preset: {self.preset}.{other}{cut}{nested}"

    @property
    def preset_file(self) -> Path:
        return CONFIGS / f"{self.preset}.cfg"

    @property
    def tokenizing(self) -> Tokenizing:
        return Tokenizing.of(
            self.preset_file, self.lang, self.code_file, TOKENIZERS.get(self.tokenizer)
        )

    @property
    def code_file(self) -> Path | None:
        return Path(self.code) if self.code else None


def check_release(name: str, version: str, prefix: str) -> None:
    """The name becomes part of paths and of a module's name."""
    if not re.fullmatch(r"[A-Za-z0-9]+([._-]+[A-Za-z0-9]+)*", name) or len(name) > 100:
        raise HucrfError(
            f"{prefix}name must be up to 100 ASCII letters and digits, with - _ or . between them, "
            f"not {name!r}."
        )
    try:
        Version(version)
    except InvalidVersion:
        raise HucrfError(f"{prefix}version must be like 1.2.0, not {version!r}.") from None


def _typed(name: str, text: str, default: object) -> Any:
    if isinstance(default, bool):
        one_of(("true", "false")).check(f"--vars.{name}", text.lower())
        return text.lower() == "true"
    if isinstance(default, int):
        if not re.fullmatch("[0-9]{1,9}", text):
            raise HucrfError(f"--vars.{name} must be a whole number from 0, not {text!r}.")
        return int(text)
    return text
