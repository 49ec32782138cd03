"""Judges a recording by the alarms of `lifeboat backtest`."""

import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .plan import Cluster, Fault, Injection
from .recording import Recording


@dataclass(frozen=True)
class Trial:
    fault: Fault | None
    delay: float | None  # from the onset to the victim's first alarm
    false_alarms: int  # on any other host, or before the onset


@dataclass(frozen=True)
class Score:
    """None stands for a figure that has nothing behind it."""
    trials: int
    false_alarms: int
    recall: float | None
    precision: float | None
    median_seconds: float | None

    @classmethod
    def of(cls, trials: list[Trial]) -> "Score":
        injected = sum(trial.fault is not None for trial in trials)
        delays = [trial.delay for trial in trials if trial.delay is not None]
        false_alarms = sum(trial.false_alarms for trial in trials)
        alarms = len(delays) + false_alarms
        return cls(len(trials), false_alarms, len(delays) / injected if injected else None,
                   len(delays) / alarms if alarms else None,
                   statistics.median(delays) if delays else None)


def judge(clusters: list[Cluster], recording: Recording, build: Path, folder: Path) -> list[Trial]:
    """A trial for each victim, and one of each cluster without any. Their CSVs go in `folder`."""
    def alarms_among(hosts: list[str], title: str) -> list[tuple[str, float]]:
        csv = folder / f"{title}.csv"
        recording.write(csv, hosts)
        output = subprocess.check_output([build / "lifeboat", "backtest", "--json", csv])
        return [(alarm["host"], alarm["time"]) for alarm in json.loads(output)["alarms"]]

    def trial_of(victim: Injection, healthy: list[str]) -> Trial:
        alarms = alarms_among([*healthy, victim.host], f"{victim.fault.name.lower()}-{victim.host}")
        onset = recording.onsets[victim.host]
        delays = [when - onset for host, when in alarms if host == victim.host and when >= onset]
        return Trial(victim.fault, min(delays, default=None), len(alarms) - len(delays))

    trials = []
    for number, cluster in enumerate(clusters, 1):
        trials.append(Trial(None, None, len(alarms_among(cluster.healthy, f"healthy-{number}"))))
        trials += [trial_of(victim, cluster.healthy) for victim in cluster.victims]
    return trials
