"""Each baseline's best settings within the budget of false alarms.

The baselines get every benefit of the doubt. They are tuned on the very faults that score them.
The limit is free, and sits just above the healthy peak that the budget cannot afford. A host that
fires again and again in one file is one episode, as if the first alarm had emptied it.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import rules
from .campaign import Fault, Run
from .faults import VOLTAGE
from .rules import CPU, VOLTS, Rule
from .telemetry import MINUTE, Flags, Floats, Telemetry

WAITS = [minutes * MINUTE for minutes in (0, 5, 10, 15, 30, 60, 120)]
WINDOWS = [minutes * MINUTE for minutes in (5, 10, 15, 30, 45, 60, 120, 240, 480)]
HORIZONS = [minutes * MINUTE for minutes in (1, 5, 10, 20, 30, 60, 120, 240)]
GRIDS = {"threshold": ([0], [0]), "predict_linear": (WINDOWS, HORIZONS)}


@dataclass(frozen=True)
class Victims:
    """Those of one file whose faults one signal can show."""
    times: Floats
    faults: list[Fault]

    def rows(self) -> Floats:
        return np.array([fault.rows for fault in self.faults])

    def time_left(self) -> Floats:
        """By victim and poll: the warning that an alarm would give, or 0 outside the fault."""
        onsets, failures = np.array([(f.onset, f.failure) for f in self.faults]).T[..., None]
        return np.where(self.times >= onsets, (failures - self.times).clip(0), 0)


@dataclass(frozen=True, eq=False)
class Candidate:
    rule: Rule
    episodes: int  # the most that it raises on the routine files
    warnings: Floats


@dataclass(frozen=True)
class Baseline:
    rules: tuple[Rule, Rule]
    warnings: dict[Fault, float]


def rises(firing: Flags) -> Flags:
    return firing & ~np.pad(firing[:, :-1], ((0, 0), (1, 0)))


def warnings_of(firing: Flags, time_left: Floats) -> Floats:
    """From each victim's first alarm that begins during its fault."""
    return (rises(firing) * time_left).max(axis=1)


def victims_of(signal: str, telemetry: Telemetry, runs: list[Run]) -> Victims:
    return Victims(telemetry.times, [
        fault for run in runs if run.telemetry is telemetry for fault in run.faults.values()
        if (fault.kind == VOLTAGE) == (signal == VOLTS)])


def sweep(name: str, signal: str, times: Floats, rows: Floats) -> Iterator[tuple[Rule, Floats]]:
    """Rule.levels() for every rule of a grid, sharing the work that they have in common."""
    windows, horizons = GRIDS[name]
    values = rules.series(signal, rows)
    for window in windows:
        line = rules.fit(times, values, window)
        for horizon in horizons:
            levels = rules.project(signal, *line, horizon)
            for wait in WAITS:
                yield Rule(signal, window, horizon, wait), rules.sustained(times, levels, wait)


def candidates(name: str, signal: str, routine: list[Telemetry], victims: list[Victims],
               budget: int) -> Iterator[Candidate]:
    time_left = [group.time_left() for group in victims]
    healthy = zip(*(sweep(name, signal, file.times, file.values) for file in routine))
    faulted = zip(*(sweep(name, signal, group.times, group.rows()) for group in victims))
    for quiet, loud in zip(healthy, faulted):
        peaks = np.sort(np.concatenate([levels.max(axis=1) for _, levels in quiet]))[::-1]
        for episodes, limit in enumerate(peaks[:budget + 1].tolist()):
            warnings = [warnings_of(levels > limit, left)
                        for (_, levels), left in zip(loud, time_left)]
            yield Candidate(replace(quiet[0][0], limit=limit), episodes, np.concatenate(warnings))


def best_pair(cpu: Sequence[Candidate], volts: Sequence[Candidate],
              budget: int) -> tuple[Candidate, Candidate]:
    """The two rules that share the budget for the highest median warning, and then mean.

    A median of m needs half of all warnings to be m or more, and each rule adds to that count by
    itself. So the best pair is among those whose members have the highest count for some m."""
    marks = np.unique(np.concatenate([each.warnings for each in (*cpu, *volts)]) // MINUTE) * MINUTE

    def leaders(field: Sequence[Candidate], episodes: int) -> list[Candidate]:
        allowed = sorted((each for each in field if each.episodes <= episodes),
                         key=lambda each: -each.warnings.mean())
        short_of = [np.searchsorted(np.sort(each.warnings), marks) for each in allowed]
        return [allowed[place] for place in np.unique(np.argmin(short_of, axis=0))]

    def merit(pair: tuple[Candidate, Candidate]) -> tuple[float, float]:
        warnings = np.concatenate([each.warnings for each in pair])
        return float(np.median(warnings)), float(warnings.mean())

    return max((pair for spent in range(budget + 1) for pair in
                itertools.product(leaders(cpu, spent), leaders(volts, budget - spent))), key=merit)


def tune(name: str, routine: list[Telemetry], runs: list[Run], budget: int) -> Baseline:
    """`routine` holds the runs' files, with their rails."""
    victims = {signal: [victims_of(signal, file, runs) for file in routine]
               for signal in (CPU, VOLTS)}
    cpu, volts = best_pair(*(list(candidates(name, signal, routine, groups, budget))
                             for signal, groups in victims.items()), budget)
    faults = [fault for groups in victims.values() for group in groups for fault in group.faults]
    return Baseline((cpu.rule, volts.rule),
                    dict(zip(faults, [*cpu.warnings.tolist(), *volts.warnings.tolist()])))
