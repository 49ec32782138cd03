"""Lifeboat's main job, on real Xen: a host overheats and dies under an MPI job.

The BMC is simulated and the fault is modelled: one fan stops, the CPU then heats at a steady
rate, and the host loses power a little past its critical temperature.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from .cluster import Lab
from .deployment import LOGS, Deployment, programs_in
from .host import Host, Toolstack
from .job import Job, JobError
from .waiting import concurrently

Mode = Literal["auto", "advise"]

NORMAL_CELSIUS = 55
CRITICAL_CELSIUS = 95
FATAL_CELSIUS = 100
CELSIUS_A_SECOND = 0.5
STEPS_AFTER_THE_LOSS = 20
HUNG_AFTER_SECONDS = 20


@dataclass
class Ending:
    """`warned_at` is the CPU's temperature when its host was first seen to be failing."""

    warned_at: float | None
    events: list[dict[str, Any]]
    survivors: dict[str, str]
    checksum: int | None = None
    expected_checksum: int | None = None

    @property
    def job_survived(self) -> bool:
        return self.checksum is not None and self.checksum == self.expected_checksum


class Story:
    def __init__(self, programs: Path, toolstack: Toolstack, mode: Mode,
                 say: Callable[[str], None]) -> None:
        self._programs = programs
        self._toolstack = toolstack
        self._mode = mode
        self._say = say
        self._events: list[dict[str, Any]] = []

    def tell(self) -> Ending:
        self._say("Booting three Xen hosts in QEMU; node3 is the spare.")
        with Lab(3, programs_in(self._programs), libvirt=self._toolstack == "libvirt") as lab:
            try:
                return self._tell_in(lab)
            finally:
                logs = self._programs / "lab-logs" / f"story-{self._toolstack}-{self._mode}"
                lab.save_logs(logs, LOGS)

    def _tell_in(self, lab: Lab) -> Ending:
        node1, doomed, spare = lab.hosts
        self._say(f"Starting Lifeboat in {self._mode} mode, and two guests with {self._toolstack}.")
        deployment = Deployment(lab.hosts, f"""\
mode = "{self._mode}";
groups = ( {{ hosts = "{spare.name}"; spare = true; }} );
""")
        guests = concurrently(
            lambda n: lab.hosts[n - 1].create_guest(n, self._toolstack, disk=True), (1, 2))
        job = Job(guests)
        deployment.wait_until_ready(guests=2)
        self._say(f"An MPI job spans both guests, and is at step {job.wait_for_step(10).steps}.")
        self._show(deployment, "guests")
        self._events = deployment.ask("events")["events"]

        warned_at = self._overheat(doomed, deployment)
        doomed.power_off()
        self._say(f"At {FATAL_CELSIUS} C, {doomed.name} loses power.")
        survivors = {name: host.name for host in (node1, spare) for name in host.domains()}
        ending = Ending(warned_at, self._events, survivors)
        self._finish(job, ending)
        self._relay_events(deployment)
        self._show(deployment, f"why {doomed.name}")
        return ending

    def _overheat(self, host: Host, deployment: Deployment) -> float | None:
        self._say(f"A fan stops in {host.name}, and its CPU heats from {NORMAL_CELSIUS} C.")
        host.bmc.set_reading("Fan2", 0)
        onset = time.monotonic()

        def celsius() -> float:
            return NORMAL_CELSIUS + CELSIUS_A_SECOND * (time.monotonic() - onset)

        def heat() -> None:
            while celsius() < FATAL_CELSIUS:
                host.bmc.set_reading("CPU1 Temp", celsius())
                time.sleep(0.5)

        def watch() -> float | None:
            warned_at = None
            while celsius() < FATAL_CELSIUS - 3 * CELSIUS_A_SECOND:
                time.sleep(2)
                news = self._relay_events(deployment)
                if any(event["text"].startswith(f"{host.name} is failing") for event in news):
                    warned_at = warned_at or celsius()
            return warned_at

        return concurrently(lambda task: task(), (watch, heat))[0]

    def _finish(self, job: Job, ending: Ending) -> None:
        try:
            job.wait_for_step(job.progress().steps + STEPS_AFTER_THE_LOSS, HUNG_AFTER_SECONDS)
        except (TimeoutError, JobError):
            self._say(f"The job has lost a rank, and is dead at step {job.progress().steps}.")
            return
        result = job.stop()
        ending.checksum = result.checksum
        ending.expected_checksum = job.expected_checksum(result.steps)
        self._say(f"The job ends after {result.steps} steps, its longest stall "
                  f"{result.longest_stall:.1f} s, with checksum {result.checksum or 0:016x}: "
                  f"{'right' if ending.job_survived else 'WRONG'}.")

    def _relay_events(self, deployment: Deployment) -> list[dict[str, Any]]:
        latest = self._events[-1]["id"]
        news = [event for event in deployment.ask("events")["events"] if event["id"] > latest]
        for event in news:
            self._say(f"    lifeboat: {event['text']}")
        self._events += news
        return news

    def _show(self, deployment: Deployment, command: str) -> None:
        self._say(f"    $ lifeboat {command}")
        for line in deployment.lifeboat(command).stdout.splitlines():
            self._say(f"    {line}")
