"""A job that runs in the background whenever what it depends on has changed."""

import threading
import traceback
from collections.abc import Callable

from ...base.console import harmless
from ...base.errors import HucrfError


class Worker:
    """Calls that come while it works lead to one more run. fault: why its last run failed"""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job, self._lock = job, threading.Lock()
        self._wanted = self._is_stopped = self.is_busy = False
        self.fault = ""

    def wake(self) -> None:
        with self._lock:
            self._wanted = not self._is_stopped
            if self._wanted and not self.is_busy:
                self.is_busy = True
                threading.Thread(target=self._run).start()

    def stop(self) -> None:
        with self._lock:
            self._is_stopped, self._wanted = True, False

    def _take(self) -> bool:
        with self._lock:
            self.is_busy, self._wanted = self._wanted, False
            return self.is_busy

    def _run(self) -> None:
        while self._take():
            try:
                self._job()
                self.fault = ""
            except Exception as error:  # labelling goes on without it
                self.fault = str(error) or type(error).__name__
                if not (isinstance(error, HucrfError | OSError) or self._is_stopped):
                    print(harmless(traceback.format_exc()), flush=True)
