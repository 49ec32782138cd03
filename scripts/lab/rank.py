"""One rank of a controlled Job, through the requests of images/guest/control.h."""

from dataclasses import dataclass
from typing import Literal

from .guest import Guest
from .job import CONTROL_PORT, JobError

Load = Literal["light", "busy", "random"]

REPLY_TIMEOUT = 180


@dataclass(frozen=True)
class Window:
    steps: int
    seconds: float
    longest_stall: float


class Rank:
    """It answers between steps, so a request waits for as long as the job stalls."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest

    def set_load(self, load: Load, mib: int) -> None:
        """Zero and free the last load, and take so much memory for this one."""
        self._ask(f"{load} {mib}")

    def memory_is_intact(self) -> bool:
        """Whether all checks of its loads have passed, including a full one now."""
        return int(self._ask("verify")) == 0

    def reset_window(self) -> None:
        self._ask("reset")

    def window(self) -> Window:
        steps, seconds, longest_stall = self._ask("window").split()
        return Window(int(steps), float(seconds), float(longest_stall))

    def freeze(self) -> None:
        self.guest.run("kill -STOP $(pidof mpi-job)")

    def thaw(self) -> None:
        self.guest.run("kill -CONT $(pidof mpi-job)")

    def _ask(self, request: str) -> str:
        with self.guest.connect(CONTROL_PORT, REPLY_TIMEOUT) as connection:
            connection.sendall(f"{request}\n".encode())
            with connection.makefile() as replies:
                reply = replies.readline().strip()
        if not reply or reply.startswith("error"):
            raise JobError(f"{self.guest}'s rank answered '{request}' with '{reply}'")
        return reply
