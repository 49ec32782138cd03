"""One move, measured in the same way for every tool."""

import json
import time
from dataclasses import dataclass

from lab.deployment import Deployment
from lab.rank import Load, Rank, Window
from lab.waiting import wait_for

from .arrival import time_arrival
from .subject import Subject
from .testbed import Testbed
from .tools import TOOLS

STEPS_TO_SETTLE = 10
SETTLE_TIMEOUT = 120


@dataclass(frozen=True)
class Case:
    load: Load
    link: str
    tool: str


@dataclass(frozen=True)
class Move:
    """`stall` and `lost_steps` are of the `window`, which is in seconds."""

    seconds: float
    stall: float
    lost_steps: float
    window: float
    megabytes: float
    verified: bool
    estimate: float | None
    load_mib: int
    zero_share: float

    def __str__(self) -> str:
        return (f"{self.seconds:5.1f} s, stall {self.stall:5.2f} s, {self.megabytes:4.0f} MB,"
                f" {self.lost_steps:4.0f} steps lost in {self.window:.0f} s, memory "
                + ("verified" if self.verified else "DAMAGED")
                + ("" if self.estimate is None else f", estimated {self.estimate:.1f} s"))


def measure(testbed: Testbed, case: Case, estimated: bool, least_window: float) -> Move:
    tool, deployment = TOOLS[case.tool], testbed.deployment
    subject = testbed.wake(tool.toolstack)
    if subject.load != case.load:
        subject.set_load(case.load)
        print(f"{subject.guest} is {case.load}: a load of {subject.load_mib} MiB,"
              f" {subject.zero_share:.0%} of its pages zero", flush=True)
    _await_controller(deployment, subject)
    rate_at_rest = subject.rate_at_rest()
    estimate = _estimate(deployment, subject) if estimated else None

    link = subject.other_host.migration_link
    bytes_before = link.bytes_carried()
    subject.stayer.reset_window()
    seconds = time_arrival(subject.guest, subject.other_host,
                           lambda: tool.move(deployment, subject))
    subject.has_moved()
    window = _close_window(subject.stayer, least_window)
    move = Move(seconds, window.longest_stall,
                rate_at_rest * window.seconds - window.steps, window.seconds,
                (link.bytes_carried() - bytes_before) / 1e6, subject.mover.memory_is_intact(),
                estimate, subject.load_mib, subject.zero_share)
    if tool.tidy:
        tool.tidy(deployment, subject)
    return move


def _await_controller(deployment: Deployment, subject: Subject) -> None:
    """Until the last move has left no copy behind, and the controller knows it."""
    def settled() -> bool:
        return [(guest["host"], guest["state"]) for guest in deployment.ask("guests")["guests"]
                if guest["name"] == subject.guest.name] == [(subject.host.name, "running")]
    wait_for(f"{subject.guest} to run on {subject.host} alone", settled, SETTLE_TIMEOUT)


def _estimate(deployment: Deployment, subject: Subject) -> float | None:
    readiness = json.loads(deployment.lifeboat("readiness --json", check=False).stdout or "{}")
    return next((guest["seconds"] for host in readiness.get("hosts", [])
                 for guest in host["guests"] if guest["guest"] == subject.guest.name), None)


def _close_window(stayer: Rank, least_seconds: float) -> Window:
    first = window = stayer.window()
    while window.steps < first.steps + STEPS_TO_SETTLE or window.seconds < least_seconds:
        time.sleep(max(0.5, least_seconds - window.seconds))
        window = stayer.window()
    return window
