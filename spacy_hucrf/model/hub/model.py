"""Finds a model's files, and says whose they are."""

import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...base.errors import HucrfError
from ...base.extras import require
from ...base.folders import digest

PREFIX = "hf:"
WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"

_NAME = re.compile(r"(?P<name>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>\w\S*))?", re.ASCII)
# Neither pickled weights nor code is ever fetched.
_FILES = ["*.json", "*.txt", "*.model", "README.md", WEIGHTS, "model-*.safetensors"]


class HubModel(NamedTuple):
    name: str  # as it was given, with any @REVISION
    folder: Path
    revision: str | None  # the hub's commit; None for a folder of the user's

    def __str__(self) -> str:
        return PREFIX + self.name

    def read_json(self, file: str) -> dict[str, Any]:
        """The object in one of the model's files, or nothing if it has no such file."""
        path = self.folder / file
        try:
            found = json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError:
            found = None
        if not isinstance(found, dict):
            raise HucrfError(f"{path} is not a JSON object. Download or save the model again.")
        return found

    @property
    def is_classifier(self) -> bool:
        """Whether it has been trained to label tokens."""
        heads = self.read_json("config.json").get("architectures") or ()
        return any(str(head).endswith("ForTokenClassification") for head in heads)

    @property
    def fingerprint(self) -> str:
        return self.revision or digest(self.folder)

    @property
    def credit(self) -> dict[str, str]:
        """An entry for a pipeline's `meta["sources"]`. It shows no local path."""
        if self.revision is None:
            return {"name": self.folder.resolve().name, "license": self._licence()}
        name = self.name.partition("@")[0]
        url = f"https://huggingface.co/{name}/tree/{self.revision}"
        return {"name": name, "url": url, "license": self._licence()}

    def _licence(self) -> str:
        card = self.folder / "README.md"
        text = card.read_text("utf-8-sig", "replace") if card.is_file() else ""
        front = re.match(r"\s*---\n(.*?)\n---", text, re.DOTALL)
        try:
            fields = yaml.safe_load(front[1]) if front else None
        except yaml.YAMLError:
            fields = None
        found = isinstance(fields, dict) and (fields.get("license_name") or fields.get("license"))
        return ", ".join(map(str, found)) if isinstance(found, list) else str(found or "unknown")


def find_model(given: str, extra: str) -> HubModel:
    """`hf:NAME`, `hf:NAME@REVISION` or `hf:FOLDER`, downloaded if need be. `hf:` is optional."""
    name = given.removeprefix(PREFIX)
    require(extra, PREFIX + name)
    if name and (folder := Path(name).expanduser()).is_dir():
        model = HubModel(name, folder, None)
    elif match := _NAME.fullmatch(name):
        folder = _download(match["name"], match["revision"])
        model = HubModel(name, folder, folder.name)
    else:
        raise HucrfError(
            f"{PREFIX}{name} is neither a folder nor a model's name. Write it like "
            f"{PREFIX}google-bert/bert-base-cased, with @REVISION after it for a branch, tag or "
            f"commit. A relative path starts at {Path.cwd()}."
        )
    if not any((model.folder / file).is_file() for file in (WEIGHTS, WEIGHTS_INDEX)):
        raise HucrfError(
            f"{model} has no {WEIGHTS}, and weights in other forms are not loaded, since they can "
            "run code. Choose another model. If you trust this one, load it with transformers, "
            "call `save_pretrained(FOLDER)` on it and its tokenizer, and give hf:FOLDER."
        )
    return model


@cache
def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download, utils

    if not sys.stderr.isatty():
        utils.disable_progress_bars()
    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=_FILES, ignore_patterns=["*/*"]
            )
        )
    except Exception as error:  # the library lets through the errors of its HTTP client
        # It wraps some of the hub's answers in an error that only blames the network.
        cause = error.__cause__ if isinstance(error.__cause__, errors.HfHubHTTPError) else error
        if isinstance(cause, errors.GatedRepoError):
            advice = (
                f"it is gated. Ask for access at https://huggingface.co/{name}, and log in with "
                "`hf auth login`."
            )
        elif isinstance(cause, errors.RevisionNotFoundError):
            advice = f"it has no revision {revision}. Give a branch, a tag or a commit after the @."
        else:
            advice = (
                "it is not a folder here, and the Hugging Face hub does not give it or cannot be "
                "reached. Check its spelling and the network, log in with `hf auth login` if it is "
                f"private, or give a copy as {PREFIX}FOLDER."
            )
        reason = " ".join(str(cause).split())
        raise HucrfError(f"Cannot get {PREFIX}{name}: {advice} ({reason})") from None
