import errno
import os
import stat
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.base.outputs import atomic

ARRAYS = {
    "matrix": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "empty": np.zeros((0, 16), np.int8),
    "keys": np.array([2**64 - 1], np.uint64),
}


@pytest.fixture
def path(tmp_path):
    storage.write(tmp_path / "file", "model", {"name": "θ"}, ARRAYS)
    return tmp_path / "file"


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_gives_back_what_was_written(path, mmap):
    meta, arrays = storage.read(path, "model", mmap=mmap)
    assert meta == {"name": "θ"}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)
    assert path.read_bytes() == storage.dumps("model", meta, arrays)


def test_strings_of_any_kind_are_packed():
    strings = ["", "a\nb", "\0", "🙂", "\ud800"]
    assert storage.unpack_strings(storage.pack_strings(strings)) == strings


def test_every_truncation_and_every_flipped_bit_is_refused(path):
    data = path.read_bytes()
    damaged = [data[:size] for size in range(len(data))] + [data + b"\n"]
    for i in range(len(data)):
        damaged += [data[:i] + bytes([data[i] ^ 1 << bit]) + data[i + 1 :] for bit in range(8)]
    for bad in damaged:
        with pytest.raises(HucrfError, match="here.*damaged.*spacy train"):
            storage.loads(bad, "model", "here")


def test_missing_empty_foreign_and_newer_files_are_named(path, monkeypatch):
    with pytest.raises(HucrfError, match="is a model file, where a theta file"):
        storage.read(path, "theta")
    with monkeypatch.context() as patch:
        patch.setitem(storage.FORMATS, "model", (99, ""))
        storage.write(path, "model", {}, {})
    with pytest.raises(HucrfError, match="version 99.*Upgrade"):
        storage.read(path, "model")
    path.write_bytes(b"")
    with pytest.raises(HucrfError, match="damaged"):
        storage.read(path, "model", mmap=True)
    with pytest.raises(HucrfError, match="absent is missing"):
        storage.read(path.with_name("absent"), "model")


def test_a_full_disk_keeps_the_old_file(path, monkeypatch):
    def half_written(*_):
        yield storage.MAGIC
        raise OSError(errno.ENOSPC, "No space left on device")

    old = path.read_bytes()
    monkeypatch.setattr(storage, "_pieces", half_written)
    with pytest.raises(OSError, match="No space"):
        storage.write(path, "model", {}, {})
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == old


def test_a_killed_write_leaves_nothing_that_looks_finished(tmp_path):
    kill_a_write(out := tmp_path / "out")
    assert not out.exists()


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with atomic(tmp_path / "out") as draft:
            storage.write(draft / name, "shard", {}, {})
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["new", "out"]


posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions or links")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def kill_a_write(out, then="os._exit(9)"):
    script = f"""
import os, pathlib, sys
from spacy_hucrf.base import outputs, storage
with outputs.atomic(pathlib.Path(sys.argv[1])) as draft:
    storage.write(draft / "first", "shard", {{}}, {{}})
    {then}
"""
    assert subprocess.run([sys.executable, "-c", script, out]).returncode == 9


def test_the_next_write_removes_a_killed_ones_draft_and_no_live_one(tmp_path):
    kill_a_write(out := tmp_path / "out [1]")
    (killed,) = tmp_path.iterdir()
    with atomic(out) as live:
        live.write_text("live")
        assert not killed.exists()
        storage.write(out, "shard", {}, {})
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "live"


def test_a_folder_that_was_moved_aside_at_a_kill_comes_back(tmp_path):
    (kept := tmp_path / "out" / "kept").mkdir(parents=True)
    kill_a_write(kept.parent, "outputs._move = lambda a, b, _: (a.replace(b), os._exit(9))")
    assert not kept.exists()
    with pytest.raises(ZeroDivisionError), atomic(kept.parent):
        raise ZeroDivisionError
    assert kept.exists() and list(tmp_path.iterdir()) == [kept.parent]


@posix
@pytest.mark.parametrize("wanted", [0o600, 0o640, 0o400, 0o666])
def test_a_file_keeps_its_permissions_and_its_draft_is_no_more_open(path, wanted):
    path.chmod(wanted)
    os.utime(path, (0, 0))
    with atomic(path) as draft:
        draft.write_text("new")
        (hidden,) = path.parent.glob(".*")
        assert mode(hidden) & 0o066 == wanted & 0o066 and hidden in draft.parents
    assert mode(path) == wanted and path.stat().st_mtime > 0


@posix
def test_a_folder_and_its_files_keep_their_permissions_and_new_ones_get_the_usual(tmp_path):
    (usual := tmp_path / "usual").mkdir()
    (usual / "file").touch()
    out = tmp_path / "out"
    for expected in ([mode(usual), mode(usual / "file")], [0o750, 0o600]):
        with atomic(out) as draft:
            storage.write(draft / "file", "shard", {}, {})
        assert [mode(out), mode(out / "file")] == expected
        out.chmod(0o750)
        (out / "file").chmod(0o600)


@posix
def test_a_group_that_cannot_be_kept_passes_on_no_rights(path, monkeypatch):
    group = 12345 if os.geteuid() == 0 else max(set(os.getgroups()) - {os.getegid()}, default=None)
    if group is None:
        pytest.skip("it needs a second group")
    os.chown(path, -1, group)
    path.chmod(0o640)
    storage.write(path, "model", {}, {})
    assert (path.stat().st_gid, mode(path)) == (group, 0o640)
    monkeypatch.setattr(os, "chown", Mock(side_effect=PermissionError))
    storage.write(path, "model", {}, {})
    assert mode(path) == 0o600


@posix
def test_links_and_pipes_are_written_through(path):
    (link := path.with_name("link")).symlink_to(path.name)
    storage.write(link, "theta", {}, {})
    assert link.is_symlink() and storage.read(path, "theta") == ({}, {})
    os.mkfifo(pipe := path.with_name("pipe"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        storage.write(pipe, "theta", {}, {})
        assert pipe.is_fifo() and reader.read() == path.read_bytes()


@posix
def test_the_longest_name_can_be_written(tmp_path):
    storage.write(out := tmp_path / ("n" * 255), "shard", {}, {})
    assert list(tmp_path.iterdir()) == [out]
