"""A test host's own /proc/stat, loadavg and meminfo, from the kernel's accounts of its job."""

import math
import mmap
import os
import time
from contextlib import suppress
from pathlib import Path

from .cgroup import SHARE_OF_A_CORE

FILES = "stat", "loadavg", "meminfo"
MEMORY_KB = 64 << 10
# gmond uses only the ratios of ticks, so they may be fine.
TICKS_A_SECOND = 10_000
LOAD_SPANS = 60, 300, 900


class ProcView:
    """Call update() about once a second."""

    def __init__(self, folder: Path, pid: int) -> None:
        self._folder = folder
        self._process = Path(f"/proc/{pid}")
        self._seconds_run: dict[str, float] = {}
        self._booted = self._updated = time.monotonic()
        self._loads = [0.0] * len(LOAD_SPANS)
        self._user = self._system = self._idle = self._waiting = 0.0
        self.update()

    def update(self) -> None:
        now = time.monotonic()
        states = self._visit_threads()
        self._publish("stat", self._stat(now, states))
        self._publish("loadavg", self._loadavg(now, states))
        self._publish("meminfo", self._meminfo())
        self._updated = now

    def _visit_threads(self) -> list[str]:
        """Returns their states."""
        states = []
        for thread in (self._process / "task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                fields = (thread / "stat").read_text().rpartition(")")[2].split()
                states.append(fields[0])
                self._account_for(thread, user_ticks=int(fields[11]), system_ticks=int(fields[12]))
        return states

    def _account_for(self, thread: Path, user_ticks: int, system_ticks: int) -> None:
        """The time is exact. Ticks are too few to measure it, and only divide it."""
        seconds_run = int((thread / "schedstat").read_text().split()[0]) / 1e9
        spent = (seconds_run - self._seconds_run.get(thread.name, 0)) / SHARE_OF_A_CORE
        self._seconds_run[thread.name] = seconds_run
        in_kernel = spent * system_ticks / max(1, user_ticks + system_ticks)
        self._system += in_kernel
        self._user += spent - in_kernel

    def _stat(self, now: float, states: list[str]) -> str:
        unused = max(0, now - self._booted - self._user - self._system - self._idle - self._waiting)
        if "D" in states:
            self._waiting += unused
        else:
            self._idle += unused
        columns = self._user, 0, self._system, self._idle, self._waiting, 0, 0, 0
        ticks = " ".join(str(int(seconds * TICKS_A_SECOND)) for seconds in columns)
        return f"cpu  {ticks}\ncpu0 {ticks}\n"

    def _loadavg(self, now: float, states: list[str]) -> str:
        active = states.count("R") + states.count("D")
        self._loads = [active + (load - active) * math.exp((self._updated - now) / span)
                       for load, span in zip(self._loads, LOAD_SPANS)]
        loads = " ".join(f"{load:.2f}" for load in self._loads)
        # gmond counts on being one of those that run.
        return f"{loads} {states.count('R') + 1}/{len(states) + 1} 1\n"

    def _meminfo(self) -> str:
        resident_kb = int((self._process / "statm").read_text().split()[1]) * mmap.PAGESIZE >> 10
        return f"MemTotal: {MEMORY_KB} kB\nMemFree: {MEMORY_KB - resident_kb} kB\n"

    def _publish(self, name: str, text: str) -> None:
        """In place, because the file is mounted, and at one length, so that it is never empty."""
        with open(os.open(self._folder / name, os.O_WRONLY | os.O_CREAT, 0o644), "w") as file:
            file.write(text.ljust(256))
