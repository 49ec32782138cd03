"""False alarms on the routine files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from . import report, tuning
from .backtest import at_level
from .experiment import FAILING_BUDGET, Experiment
from .report import Figures
from .rules import CPU, Rule
from .telemetry import DAY, MINUTE, Flags, Telemetry

SUSPECT_BUDGET = 20
MOST_TIME = 0.005
UNTUNED = {
    **{f"CPU at {limit} C": Rule(CPU, 0, 0, 0, limit - 0.001) for limit in (85, 90, 95)},
    **{f"30-min line at 95 C in {ahead} min": Rule(CPU, 30 * MINUTE, ahead * MINUTE, 0, 94.999)
       for ahead in (10, 30)}}


@dataclass(frozen=True)
class Tally:
    episodes: int
    days_in_alarm: float
    host_days: float

    @property
    def rate(self) -> float:
        return 1000 * self.episodes / self.host_days

    @property
    def share(self) -> float:
        return self.days_in_alarm / self.host_days


def total(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.episodes for each in tallies),
                 sum(each.days_in_alarm for each in tallies),
                 sum(each.host_days for each in tallies))


def firing(rules: Sequence[Rule], file: Telemetry) -> Flags:
    return np.any([rule.levels(file.times, file.values) > rule.limit for rule in rules], axis=0)


def tally_rules(rules: Sequence[Rule], file: Telemetry, once_a_host: bool) -> Tally:
    fired = firing(rules, file)
    episodes = fired.any(axis=1) if once_a_host else tuning.rises(fired)
    return Tally(int(episodes.sum()), int(fired.sum()) * file.interval / DAY, file.host_days)


def tally_lifeboat(experiment: Experiment, file: Telemetry) -> dict[str, Tally]:
    result = experiment.backtest.replay(file)
    shares = result["summary"]["time_share"]
    return {level: Tally(len(at_level(level, result["alarms"])),
                         shares[level] * file.host_days, file.host_days)
            for level in ("failing", "suspect")}


def measure(experiment: Experiment) -> Figures:
    report.heading("False alarms on routine telemetry")
    lifeboat = [tally_lifeboat(experiment, file) for file in experiment.routine]
    by_file = {f"Lifeboat, {level}": [each[level] for each in lifeboat] for level in lifeboat[0]}
    for name, baseline in experiment.baselines.items():
        by_file[f"{name}, tuned"] = [tally_rules(baseline.rules, file, once_a_host=True)
                                     for file in experiment.routine_with_rails]
    names = [file.name for file in experiment.routine]
    tallies = {detector: {**dict(zip(names, each)), "all": total(each)}
               for detector, each in by_file.items()}
    for name, rule in UNTUNED.items():
        tallies[f"{name}, untuned"] = {"all": total(
            [tally_rules([rule], file, once_a_host=False) for file in experiment.routine])}
    report.table(("detector", "file", "host-days", "episodes", "per 1,000", "host time"),
                 [(detector, file, f"{each.host_days:.0f}", each.episodes, f"{each.rate:.1f}",
                   f"{each.share:.3%}")
                  for detector, files in tallies.items() for file, each in files.items()], labels=2)

    failing, suspect = tallies["Lifeboat, failing"]["all"], tallies["Lifeboat, suspect"]["all"]
    share = failing.share + suspect.share
    met = report.targets(
        ("failing episodes per 1,000 host-days", f"{failing.rate:.2f}", f"<= {FAILING_BUDGET}",
         failing.rate <= FAILING_BUDGET),
        ("suspect episodes per 1,000 host-days", f"{suspect.rate:.2f}", f"<= {SUSPECT_BUDGET}",
         suspect.rate <= SUSPECT_BUDGET),
        ("host time suspect or failing", f"{share:.3%}", f"< {MOST_TIME:.1%}", share < MOST_TIME))
    return {"met": met,
            "detectors": {detector: {file: asdict(each) for file, each in files.items()}
                          for detector, files in tallies.items()}}
