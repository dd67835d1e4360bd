"""Builds a wheel of a pipeline."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version
from spacy.cli.package import package as lay_out_package
from spacy.language import Language

from ...base import progress
from ...base.configs import for_config
from ...base.console import command_line
from ...base.outputs import atomic
from ...pipeline.frozen import FROZEN_LAYERS
from ...pipeline.saving import save_pipeline
from .bundle import PLUGIN, fetch_requirements, pack_plugin, platform_tag, run_module
from .card import model_card
from .metadata import describe, taggers_of

CARD = "README.md"


def module_name(lang: str, name: str) -> str:
    return re.sub("[._-]+", "_", f"{lang}_hucrf_{name}").lower()


def wheel_name(lang: str, name: str, version: str) -> str:
    return f"{module_name(lang, name)}-{Version(version)}-py3-none-any.whl"


def card_of(wheel: Path) -> Path:
    return wheel.with_name(wheel.name.replace("-py3-none-any.whl", ".md"))


def plugin_url() -> str | None:
    """Where pip installed this package from, if it was given a path or a URL."""
    # In a checkout, a build's egg-info is found first, and it has no such record.
    records = (dist.read_text("direct_url.json") for dist in metadata.distributions(name=PLUGIN))
    record = next(filter(None, records), None)
    return url_of(json.loads(record)) if record else None


def url_of(record: dict) -> str:
    """A direct_url.json (PEP 610) as the URL of a requirement."""
    url = record["url"]
    if vcs := record.get("vcs_info"):
        # Older pips, such as Python 3.11's, refuse a requirement's git URL if it has no host.
        url = re.sub("^file:///", "file://localhost/", url)
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={record['subdirectory']}" if "subdirectory" in record else url


def install_command(bundle: Path, module: str) -> str:
    return command_line("pip", "install", "--no-index", "--find-links", bundle, module)


def build_wheel(
    nlp: Language,
    folder: Path,
    name: str,
    version: str,
    code: Path | None = None,
    *,
    bundle: bool = False,
    scores: Callable[[], Mapping[str, Any]] | None = None,
    scored_on: str = "",
) -> Path:
    """Write a wheel to `folder`. This makes `nlp`'s taggers compact, and clears its paths.

    bundle: whether to write all the wheels that it needs too
    scores: gives those of the compact pipeline, on the data that `scored_on` names
    """
    lang = nlp.meta["lang"]
    module, wheel = module_name(lang, name), folder / wheel_name(lang, name, version)
    for component, tagger in taggers_of(nlp).items():
        tagger.compact()
        nlp.get_pipe_config(component)["patterns"] = for_config(tagger.patterns)
    _forget_paths(nlp)
    describe(nlp, scores() if scores else None, scored_on)
    nlp.meta["name"] = module.removeprefix(f"{lang}_")
    nlp.meta["version"] = str(Version(version))
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        source = _lay_out(nlp, scratch, code) / f"{module}-{Version(version)}"
        (built := source / "dist").mkdir()
        url = plugin_url()
        plugin = pack_plugin(scratch, built) if bundle else url and f"{PLUGIN} @ {url}"
        _require(plugin, source / "meta.json")
        command = "build", "--wheel", "--no-isolation"
        run_module(*command, cwd=source, failure="Could not build the wheel:")
        if bundle:
            progress.say("Fetching the wheels that it needs")
            fetch_requirements(built / wheel.name, scratch)
        shutil.copyfile(source / CARD, card_of(built / wheel.name))
        for path in sorted(built.iterdir(), key=lambda path: path.name == wheel.name):
            with atomic(folder / path.name) as draft:
                shutil.move(path, draft)
    progress.say(f"Wrote {wheel} ({wheel.stat().st_size / 1e6:.1f} MB), and its card beside it")
    if bundle:
        progress.say(f"On a machine like this one ({platform_tag()}), the folder installs with:")
        progress.say(f"  {install_command(folder, module)}")
    return wheel


def _lay_out(nlp: Language, scratch: Path, code: Path | None) -> Path:
    """As `spacy package` does, in a folder under the one that is returned."""
    save_pipeline(nlp, model := scratch / "model")
    (model / CARD).write_bytes(model_card(nlp).encode(errors="replace"))
    for name in ("LICENSE", "LICENSES_SOURCES") if nlp.path else ():
        if (terms := Path(nlp.path or "", name)).is_file():
            shutil.copyfile(terms, model / name)
    # The code becomes a module of the package, whatever its file was called. It has run, and
    # spaCy would run it again, so spaCy gets an empty file in its place.
    (blank := scratch / "custom.py").touch()
    lay_out_package(model, scratch, code_paths=[blank] if code else [], create_sdist=False)
    if code:
        shutil.copyfile(code, next(scratch.glob("*/*/custom.py")))
    return scratch


def _forget_paths(nlp: Language) -> None:
    """They were needed only for training, and mean nothing on another machine."""
    config = nlp.config
    config["paths"] = dict.fromkeys(config["paths"])
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v1"}
    config["initialize"]["vectors"] = "${paths.vectors}" if "vectors" in config["paths"] else None
    for name in taggers_of(nlp):
        config["initialize"]["components"].pop(name, None)
        _forget_layers(nlp.get_pipe_config(name))


def _forget_layers(block: dict[str, Any]) -> None:
    """The pipeline holds the transformer's weights, and its sources name it."""
    if block.get("@architectures") == FROZEN_LAYERS:
        block |= {"cache": None, "model": None}
    for inner in block.values():
        if isinstance(inner, dict):
            _forget_layers(inner)


def _require(plugin: str | None, meta_path: Path) -> None:
    """Never the plugin's name alone: on an index, that could be anybody's."""
    meta = json.loads(meta_path.read_bytes())
    # spaCy writes >= before an installed version, and its local part, as in 0.2.0+b1f, is illegal.
    lines = (re.sub(r"(>=[\w.!]+)\+[\w.]+", r"\1", line) for line in meta["requirements"])
    others = [line for line in lines if Requirement(line).name != PLUGIN]
    meta["requirements"] = [*others, plugin] if plugin else others
    meta_path.write_text(json.dumps(meta, indent=2))
