"""Which hosts suffer which faults, and when. No detector has a say in it.

A run is one routine file with faults on 5% of its hosts. The kinds take turns. A fault's planned
duration is log-uniform from 10 minutes to 24 hours, or to what the file has room for. Hosts and
onsets are then drawn at random until

- the host has two hours of readings before the onset, and fans that read above 0;
- it fails within the file, after 10 minutes to 24 hours, and within a factor of two of the plan,
  which keeps real durations close to log-uniform;
- it answers the last poll before the failure, and at least half of the polls during the fault, and
  at least one, bring a new reading.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from . import faults, rail
from .telemetry import DAY, FANS, HOUR, MINUTE, Floats, Telemetry

VICTIM_SHARE = 0.05
HISTORY = 2 * HOUR
SHORTEST, LONGEST = 10 * MINUTE, DAY
ATTEMPTS = 100  # for one planned duration, before it is taken not to fit the file


@dataclass(frozen=True, eq=False)
class Fault:
    file: str
    host: str
    kind: str
    shape: str
    onset: float
    failure: float
    rows: Floats  # all that the host reports, by poll and sensor

    @property
    def duration(self) -> float:
        return self.failure - self.onset


@dataclass(frozen=True)
class Run:
    name: str
    telemetry: Telemetry
    faults: dict[int, Fault]  # by the host's number

    @property
    def rows(self) -> dict[int, Floats]:
        return {host: fault.rows for host, fault in self.faults.items()}


class Stage:
    """A routine file with its modelled rail, which all of that file's runs share."""

    def __init__(self, real: Telemetry, rng: np.random.Generator) -> None:
        self.rng = rng
        self.volts = rail.true_volts(real, rng)
        self.telemetry = rail.add(real, self.volts, rng)
        self.kinds = itertools.cycle(faults.KINDS)
        needed = math.ceil(HISTORY / real.interval) + 1
        self.earliest = {
            host: real.times[present][needed - 1] for host, present in enumerate(real.present)
            if present.sum() > needed and (real.values[host, :, FANS] > 0).any(axis=0).all()}

    def run(self, number: int) -> Run:
        name = f"{self.telemetry.name}-run{number:02}"
        victims: dict[int, Fault] = {}
        for kind in itertools.islice(self.kinds, round(VICTIM_SHARE * len(self.telemetry.hosts))):
            spared = [host for host in self.earliest if host not in victims]
            for host, shape, course in self.proposals(kind, spared):
                if fault := self.strike(name, host, kind, shape, course):
                    victims[host] = fault
                    break
        return Run(name, self.telemetry, victims)

    def proposals(self, kind: str, hosts: list[int]) -> Iterator[tuple[int, str, faults.Course]]:
        start, end = self.telemetry.times[[0, -1]]
        longest = min(LONGEST, end - start - HISTORY)
        for _ in range(ATTEMPTS):
            planned = math.exp(self.rng.uniform(math.log(SHORTEST), math.log(longest)))
            shape, curvature = faults.draw_shape(kind, self.rng)
            for host in self.rng.choice(hosts, ATTEMPTS).tolist():
                if self.earliest[host] < end - planned:
                    onset = round(self.rng.uniform(self.earliest[host], end - planned))
                    yield host, shape, faults.Course(onset, planned, curvature)
        raise ValueError(f"{self.telemetry.name}: no host can be made to fail by {kind}")

    def strike(self, run: str, host: int, kind: str, shape: str,
               course: faults.Course) -> Fault | None:
        telemetry, times = self.telemetry, self.telemetry.times
        if kind == faults.VOLTAGE:
            outcome = faults.drift(telemetry, host, course, self.volts[host], self.rng)
        else:
            outcome = faults.cool_badly(telemetry, host, course, faults.COOLING[kind](self.rng))
        if outcome is None:
            return None
        failure, rows = outcome
        if not max(SHORTEST, course.planned / faults.OVERRUN) <= failure - course.onset <= LONGEST:
            return None
        during = (times >= course.onset) & (times < failure)
        present = telemetry.present[host, during]
        new = present & ~telemetry.repeated[host, during]
        if not (new.any() and new.mean() >= 0.5 and present[-1]):
            return None
        rows[times >= failure] = np.nan
        return Fault(run, telemetry.hosts[host], kind, shape, course.onset, failure, rows)


def draw(routine: list[Telemetry], seed: int, wanted: int) -> list[Run]:
    """Runs of each file in turn, until `wanted` faults last an hour or more. A smaller number gives
    the first runs of a larger one."""
    stages = [Stage(real, np.random.default_rng([seed, place]))
              for place, real in enumerate(routine)]
    runs: list[Run] = []
    while sum(fault.duration >= HOUR for run in runs for fault in run.faults.values()) < wanted:
        runs += [stage.run(len(runs) // len(stages) + 1) for stage in stages]
    return runs
