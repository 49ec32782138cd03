"""A guest that bounces between two hosts, and the MPI job that it shares with one that stays."""

import re
import statistics
import time

from lab.guest import Guest
from lab.host import Host
from lab.job import Job
from lab.rank import Load, Rank

MEMORY_MIB = 320
PAGES_A_MIB = 256
# What a full guest keeps free, for its network and the lab's commands.
RESERVE_MIB = 10
LEAST_LOAD_MIB = 4
REST_SECONDS = 4


class Subject:
    def __init__(self, stayer: Guest, guest: Guest, host: Host, other_host: Host) -> None:
        self.guest = guest
        self.host, self.other_host = host, other_host
        self.mover, self.stayer = Rank(guest), Rank(stayer)
        self.load: Load | None = None
        self.load_mib = 0
        self.zero_share = 0.0
        self._rest_rates: list[float] = []
        self._job = Job([stayer, guest], controlled=True)
        self._job.wait_for_step(1)

    def freeze(self) -> None:
        """Stop the job, so that it takes no time from another subject's move."""
        self.stayer.freeze()
        self.mover.freeze()

    def thaw(self) -> None:
        self.mover.thaw()
        self.stayer.thaw()

    def set_load(self, load: Load) -> None:
        self.load = None
        self.mover.set_load(load, 0)
        self.load_mib = self._size_of(load)
        self.mover.set_load(load, self.load_mib)
        self.zero_share = self._zero_mib() / MEMORY_MIB
        self._rest_rates.clear()
        self.load = load

    def rate_at_rest(self) -> float:
        """Steps a second: the median of one more sample and the earlier ones under this load."""
        # The step in which a job thaws or changes its load is no part of the sample.
        self.mover.window()
        self.stayer.reset_window()
        time.sleep(REST_SECONDS)
        window = self.stayer.window()
        self._rest_rates.append(window.steps / window.seconds)
        return statistics.median(self._rest_rates)

    def has_moved(self) -> None:
        self.host, self.other_host = self.other_host, self.host

    def finish(self) -> bool:
        """End the job, and say whether its result is right."""
        result = self._job.stop()
        return result.checksum == self._job.expected_checksum(result.steps)

    def _size_of(self, load: Load) -> int:
        if load == "light":
            return max(LEAST_LOAD_MIB, round(self._zero_mib() - MEMORY_MIB / 2))
        free_kib = re.findall(r"MemAvailable: *(\d+)", self.guest.read("/proc/meminfo"))[0]
        room = int(free_kib) // 1024 - RESERVE_MIB
        return min(room, MEMORY_MIB // 2) if load == "busy" else room

    def _zero_mib(self) -> float:
        return int(self.guest.run("zero-pages").stdout) / PAGES_A_MIB
