"""All the wheels that a model needs, for a machine with no network and no compiler."""

import hashlib
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import machinery, metadata
from pathlib import Path

from packaging import tags
from packaging.version import Version

from ...base.errors import HucrfError
from ...base.folders import files_in
from ...learning.recipe import PRESETS

PLUGIN = "spacy-hucrf"
_PACKAGE = Path(__file__).parents[2]
_SOURCES = (".pyx", ".pxd", ".h", ".c", ".pyc")


def run_module(*arguments: object, failure: str, cwd: Path | None = None) -> None:
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise HucrfError(f"{failure}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def platform_tag() -> str:
    best = next(tags.sys_tags())
    # Linux's best tag is a manylinux, which a local build has not been checked against.
    platform = sysconfig.get_platform() if sys.platform == "linux" else best.platform
    return f"{best.interpreter}-{best.abi}-{re.sub('[-.]', '_', platform)}"


def pack_plugin(scratch: Path, folder: Path) -> str:
    """Write a wheel of the very code that is running, and return the requirement that names it.

    Its version has a local part, a digest of the files. No package on PyPI can have one, so the
    requirement cannot fetch a stranger's, and pip replaces any other build.
    """
    # In a checkout, a build's egg-info is found first.
    installed = min(metadata.distributions(name=PLUGIN), key=lambda x: not x.read_text("WHEEL"))
    root, digest = scratch / "plugin", hashlib.sha256()
    files = {path.relative_to(_PACKAGE): path for path in files_in(_PACKAGE) if _is_needed(path)}
    files |= {Path("workflow/template/configs", path.name): path for path in files_in(PRESETS)}
    for name, path in sorted(files.items()):
        (copy := root / _PACKAGE.name / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
        digest.update(copy.read_bytes())
    version = f"{Version(installed.version).public}+b{digest.hexdigest()[:8]}"
    text = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
    records = {
        "METADATA": re.sub("(?m)^Version: .*", f"Version: {version}", text, count=1),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {platform_tag()}\n",
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "top_level.txt": f"{_PACKAGE.name}\n",
        "licenses/LICENSE": installed.read_text("licenses/LICENSE"),
    }
    for record, content in records.items():
        path = root / f"{_PACKAGE.name}-{version}.dist-info" / record
        if content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())
    run_module("wheel", "pack", root, "-d", folder, failure=f"Could not pack {PLUGIN}:")
    return f"{PLUGIN}=={version}"


def _is_needed(path: Path) -> bool:
    if path.suffix in (".so", ".pyd"):  # a checkout may hold those of other Pythons too
        return "".join(path.suffixes) in machinery.EXTENSION_SUFFIXES
    return path.suffix not in _SOURCES


def fetch_requirements(wheel: Path, scratch: Path) -> None:
    """Put beside a wheel all that it requires, at the versions that are installed here."""
    pins: dict[str, str] = {}
    for each in metadata.distributions():
        name = re.sub("[-_.]+", "-", each.metadata["Name"] or "").lower()
        if name not in ("", PLUGIN) and "+" not in each.version:
            pins.setdefault(name, f"{name}=={each.version}\n")
    pins.pop(wheel.name.split("-")[0].replace("_", "-"), None)  # an earlier version of the model
    (constraints := scratch / "constraints.txt").write_text("".join(pins.values()), "utf-8")
    run_module(
        *("pip", "wheel", wheel, "--quiet", "--disable-pip-version-check"),
        *("--constraint", constraints, "--find-links", wheel.parent, "--wheel-dir", wheel.parent),
        failure="Could not fetch what the bundle needs. That takes pip and a package index, or "
        "PIP_FIND_LINKS set to a folder with the wheels, such as an earlier bundle:",
    )
