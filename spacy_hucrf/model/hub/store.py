"""Keeps on disk what a transformer has computed."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ...base.errors import HucrfError


class Store:
    """Bytes by key, for any number of processes. With no file, they last as long as the object."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._lock = file, threading.Lock()
        with self._guarded():
            if file:  # the text could be recovered from it
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(0o600)
            self._database = sqlite3.connect(file or "", timeout=600, check_same_thread=False)
            self._database.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value)")

    def get(self, key: bytes) -> bytes | None:
        with self._guarded():
            row = self._database.execute("SELECT value FROM kept WHERE key = ?", [key]).fetchone()
        return row and row[0]

    def update(self, values: Mapping[bytes, bytes]) -> None:
        with self._guarded(), self._database:
            self._database.executemany("REPLACE INTO kept VALUES (?, ?)", values.items())

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise HucrfError(
                f"Cannot keep the transformer's output in {self._file or 'a temporary file'}: "
                f"{error}. Make room on the disk, or delete that file, which is only a cache."
            ) from None
