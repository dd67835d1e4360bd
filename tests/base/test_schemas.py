"""Files with a sound checksum and wrong contents."""

import importlib
import json
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.base.contents import Schema

GOLDEN = Path(__file__).parents[1] / "model" / "golden"


def test_every_kind_of_file_is_declared():
    package = Path(storage.__file__).parents[1]
    homes = [path for path in package.rglob("*.py") if "= Schema(" in path.read_text("utf-8")]
    names = (".".join(path.relative_to(package.parent).with_suffix("").parts) for path in homes)
    members = [x for name in names for x in vars(importlib.import_module(name)).values()]
    declared = {x.kind for x in members if isinstance(x, Schema)}
    assert declared == set(storage.FORMATS)


def test_wrong_contents_are_refused_and_never_crash(tmp_path):
    script = Path(__file__).parents[1] / "support" / "fuzzing.py"
    command = [sys.executable, script, tmp_path / "files"]
    env = os.environ | {"MALLOC_CHECK_": "3"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr[-2000:]
    assert set(json.loads(done.stdout.splitlines()[-1])) == set(storage.FORMATS)


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda m, a: a.update({"frozen/values": np.zeros((0, 64), "i1")}), "frozen/values.*shape"),
        (lambda m, a: m["labels"].pop(), "V/values.*shape"),
        (lambda m, a: a["theta/values"].fill(np.nan), "theta/values` holds the value nan"),
        (lambda m, a: a["theta/keys"].fill(7), "a key twice"),
        (lambda m, a: a.clear(), "lacks the array"),
        (lambda m, a: m.update(spans=1), "`spans` cannot be 1"),
        (lambda m, a: m["trainer"].update(dropout=1), "dropout"),
        (lambda m, a: m["calibration"].update(temperature=0), "temperature"),
        (lambda m, a: m["features"]["templates"].append("casing[0]"), "lacks the `casing`"),
    ],
)
def test_the_error_names_the_file_the_fault_and_the_cure(trained, tmp_path, change, message):
    trained.to_disk(tmp_path)
    path = tmp_path / "hucrf_tagger" / "model.hucrf"
    meta, arrays = storage.read(path, "model")
    change(meta, arrays)
    storage.write(path, "model", meta, arrays)
    with pytest.raises(HucrfError, match=f"model.hucrf is damaged: .*{message}.*Restore"):
        spacy.load(tmp_path)


@pytest.mark.parametrize("fault", ["not zlib", "not a tokenizer", "no unknown", "too few rows"])
def test_a_damaged_subword_table_is_refused(fault):
    meta, arrays = storage.read(GOLDEN / "v2" / "subwords.hucrf", "model")
    text = zlib.decompress(arrays["subwords/tokenizer"].tobytes())
    if fault == "too few rows":
        arrays |= {name: arrays[name][:-1] for name in ("subwords/values", "subwords/scales")}
    else:
        data = {
            "not zlib": text,
            "not a tokenizer": zlib.compress(b"{}"),
            "no unknown": zlib.compress(text.replace(b'"unk_token":"', b'"unk_token":"x')),
        }
        arrays["subwords/tokenizer"] = np.frombuffer(data[fault], np.uint8)
    with pytest.raises(HucrfError, match="'hucrf_tagger' cannot be loaded.*subword.*damaged"):
        toy.pipe(toy.blank()).from_bytes(storage.dumps("model", meta, arrays))


HEADER = {"kind": "model", "version": 1, "meta": {}, "arrays": [["x", "<f4", [16]]]}


def container(header):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    data = storage.MAGIC + struct.pack("<Q", len(text)) + text
    data += bytes(-len(data) % storage.ALIGNMENT + 64)
    return data + struct.pack("<I", zlib.crc32(data))


@pytest.mark.parametrize(
    "header",
    [
        *(b"", b"\xff", b"[" * 100_000, [], None, {}),
        *(HEADER | {"version": version} for version in ("1", 0, None)),
        *(HEADER | {"meta": meta} for meta in ([], None)),
        *(HEADER | {"arrays": arrays} for arrays in ([], None, [1], [["x", "<f4", [8]]] * 2)),
        *(HEADER | {"arrays": [["x", dtype, [8]]]} for dtype in ("|O", ">f8", "<U2", "<f1", 8)),
        *(HEADER | {"arrays": [["x", "<f4", s]]} for s in ([17], [-1], [16.0], [0, 10**30], 16)),
    ],
    ids=lambda header: str(header)[-40:],
)
def test_a_wrong_header_is_refused(header):
    assert storage.loads(container(HEADER), "model", "here")[1]["x"].shape == (16,)
    with pytest.raises(HucrfError, match="here is damaged: its header"):
        storage.loads(container(header), "model", "here")
