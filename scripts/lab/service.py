"""A program that tests start, stop and hang."""

import signal
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from .namespace import Namespace
from .waiting import wait_for


class Service(ABC):
    """Runs for the length of a `with` block, and keeps its files in `folder`."""

    start_timeout = 20

    def __init__(self, folder: Path, namespace: Namespace) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.log = folder / f"{type(self).__name__.lower()}.log"
        self._namespace = namespace
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _command_line(self) -> list[str | Path]:
        ...

    @abstractmethod
    def _is_ready(self) -> bool:
        ...

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        return self._live_process().pid

    def start(self) -> None:
        """Return once the program serves."""
        if self.running:
            raise RuntimeError(f"{type(self).__name__} in {self.folder} is already running")
        self._process = self._namespace.spawn(self._command_line(), self.log)
        try:
            wait_for(f"{type(self).__name__} in {self.folder} to start",
                     lambda: self._live_process() and self._is_ready(), self.start_timeout,
                     pause=0.05)
        except BaseException as error:
            self.stop()
            error.add_note(self.log.read_text(errors="replace")[-2000:])
            raise

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self) -> None:
        """Hang: ports stay open, and nothing answers."""
        self._live_process().send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._live_process().send_signal(signal.SIGCONT)

    def _live_process(self) -> subprocess.Popen[bytes]:
        if self._process and self.running:
            return self._process
        raise RuntimeError(f"{type(self).__name__} in {self.folder} is not running")
