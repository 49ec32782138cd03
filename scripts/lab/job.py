"""The MPI job of images/guest/mpi_job.c, and its checksum worked out independently."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .guest import Guest
from .node import COMMAND_TIMEOUT
from .waiting import wait_for

LOG = "/tmp/job.log"
STOP_FILE = "/tmp/job.stop"
CONTROL_PORT = 7001
POLL_PAUSE = 0.5
POLL_TIMEOUT = 5

WORDS = 1 << 17
STRIDE = 521
WORD_MASK = (1 << 64) - 1


@dataclass(frozen=True)
class Progress:
    """`checksum` comes with the last step, and `status` when mpiexec has exited."""

    steps: int
    longest_stall: float
    checksum: int | None
    status: int | None


class JobError(Exception):
    """The job ended before it should have."""


class Job:
    """Starts at once, with a rank in each guest. It takes up to ten steps a second, and without
    `steps` runs until stopped. The first guest leads: nothing is known while it is out of reach.
    If it is `controlled`, a lab.rank.Rank can load and question each rank."""

    def __init__(self, guests: Sequence[Guest], steps: int | None = None,
                 controlled: bool = False) -> None:
        self.ranks = len(guests)
        self._leader = guests[0]
        addresses = ",".join(guest.address for guest in guests)
        # UCX's keep-alives would end the job when a test holds a guest paused.
        mpiexec = (f"mpiexec.hydra -launcher rsh -launcher-exec /bin/lab-rsh -hosts {addresses} "
                   f"-localhost {self._leader.address} -genv UCX_TCP_KEEPIDLE inf "
                   f"-n {self.ranks} mpi-job {steps or 0} {STOP_FILE} "
                   f"{CONTROL_PORT if controlled else ''}")
        self._leader.run(f"rm -f {STOP_FILE}; exec >{LOG} 2>&1; ({mpiexec}; echo status $?) &")

    def progress(self, timeout: float = COMMAND_TIMEOUT) -> Progress:
        ending = self._leader.run(f"tail -n 30 {LOG}", timeout=timeout).stdout
        steps = re.findall(r"^step (\d+) longest stall ([\d.]+) s$", ending, re.MULTILINE)
        checksum = re.search(r"^checksum (\w{16})$", ending, re.MULTILINE)
        status = re.search(r"^status (\d+)$", ending, re.MULTILINE)
        step, stall = steps[-1] if steps else (0, 0)
        return Progress(int(step), float(stall), int(checksum[1], 16) if checksum else None,
                        int(status[1]) if status else None)

    def wait_for_step(self, step: int, timeout: float = 120) -> Progress:
        def reached() -> Progress | None:
            progress = self.progress(POLL_TIMEOUT)
            if progress.steps >= step:
                return progress
            if progress.status is not None:
                raise self._failure()
            return None
        return wait_for(f"step {step} of the job", reached, timeout, POLL_PAUSE)

    def wait(self, timeout: float = 120) -> Progress:
        """Wait for the job to end well. One that has lost a guest hangs, so this times out."""
        def ended() -> Progress | None:
            progress = self.progress(POLL_TIMEOUT)
            return None if progress.status is None else progress
        result = wait_for("the job to end", ended, timeout, POLL_PAUSE)
        if result.status != 0:
            raise self._failure()
        return result

    def stop(self, timeout: float = 120) -> Progress:
        """End the job at its next step."""
        self._leader.run(f"touch {STOP_FILE}")
        return self.wait(timeout)

    def expected_checksum(self, steps: int) -> int:
        memories = [[_stir(rank * WORDS + i) for i in range(WORDS)] for rank in range(self.ranks)]
        for step in range(1, steps + 1):
            index = step * STRIDE % WORDS
            total = sum(memory[index] for memory in memories)
            for memory in memories:
                memory[index] = _stir(memory[index] + total)
        return sum(map(_digest, memories)) & WORD_MASK

    def _failure(self) -> JobError:
        return JobError(f"the job ended early:\n{self._leader.read(LOG)[-2000:]}")


def _stir(word: int) -> int:
    word &= WORD_MASK
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & WORD_MASK
    word = (word ^ word >> 27) * 0x94D049BB133111EB & WORD_MASK
    return word ^ word >> 31


def _digest(memory: list[int]) -> int:
    digest = 0
    for word in memory:
        digest = _stir(digest + word)
    return digest
