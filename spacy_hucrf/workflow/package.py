"""Builds a wheel of a pipeline, offline."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from spacy.cli.package import package as lay_out_package
from spacy.language import Language

from .. import progress, storage
from ..configs import for_config, save_config
from ..errors import HucrfError
from ..pipeline.tagger import HucrfTagger

PLUGIN = "spacy-hucrf"


def module_name(lang: str, name: str) -> str:
    return re.sub("[._-]+", "_", f"{lang}_hucrf_{name}").lower()


def wheel_name(lang: str, name: str, version: str) -> str:
    return f"{module_name(lang, name)}-{Version(version)}-py3-none-any.whl"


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


def build_wheel(
    nlp: Language, folder: Path, name: str, version: str, code: Path | None = None
) -> Path:
    """Write a wheel to `folder`. This makes `nlp`'s taggers compact, and clears its paths."""
    lang = nlp.meta["lang"]
    module, wheel = module_name(lang, name), folder / wheel_name(lang, name, version)
    for component, pipe in nlp.components:
        if isinstance(pipe, HucrfTagger):
            pipe.compact()
            nlp.get_pipe_config(component)["patterns"] = for_config(pipe._patterns)
            needed = [*nlp.meta.get("requirements", ()), *pipe._requirements]
            nlp.meta["requirements"] = list(dict.fromkeys(needed))
    _forget_paths(nlp)
    nlp.meta["name"] = module.removeprefix(f"{lang}_")
    nlp.meta["version"] = str(Version(version))
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        nlp.to_disk(scratch / "model")
        save_config(nlp.config, scratch / "model" / "config.cfg")
        # The code becomes a module of the package, whatever its file was called.
        modules = [Path(shutil.copy(code, scratch / "custom.py"))] if code else []
        lay_out_package(scratch / "model", scratch, code_paths=modules, create_sdist=False)
        source = scratch / f"{module}-{Version(version)}"
        _require_plugin(source / "meta.json")
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        built = subprocess.run(command, cwd=source, capture_output=True, text=True)
        if built.returncode:
            raise HucrfError(f"Could not build the wheel:\n{built.stdout[-2000:]}{built.stderr}")
        with storage.atomic(wheel) as draft:
            shutil.move(source / "dist" / wheel.name, draft)
    progress.say(f"Wrote {wheel} ({wheel.stat().st_size / 1e6:.1f} MB)")
    return wheel


def _forget_paths(nlp: Language) -> None:
    """They were needed only for training, and mean nothing on another machine."""
    config = nlp.config
    config["paths"] = dict.fromkeys(config["paths"])
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v1"}
    config["initialize"]["vectors"] = "${paths.vectors}" if "vectors" in config["paths"] else None
    for name, pipe in nlp.components:
        if isinstance(pipe, HucrfTagger):
            config["initialize"]["components"].pop(name, None)


def _require_plugin(meta_path: Path) -> None:
    """Name the plugin by URL or not at all: on an index, its name could be anybody's."""
    meta = json.loads(meta_path.read_bytes())
    others = [line for line in meta["requirements"] if Requirement(line).name != PLUGIN]
    url = plugin_url()
    meta["requirements"] = [*others, f"{PLUGIN} @ {url}"] if url else others
    meta_path.write_text(json.dumps(meta, indent=2))
