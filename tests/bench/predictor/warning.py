"""How long before a modelled failure each detector warns."""

from dataclasses import dataclass, field

import numpy as np

from . import report, scoring
from .backtest import Alarm, at_level
from .campaign import Fault
from .experiment import Experiment
from .faults import BENDS, KINDS
from .report import Figures
from .telemetry import HOUR, MINUTE

IN_TIME, RATIO = 0.95, 3


@dataclass
class Replays:
    """What Lifeboat said in all the runs."""
    alarms: dict[Fault, Alarm | None] = field(default_factory=dict)
    untouched_alarms: list[Alarm] = field(default_factory=list)
    untouched_days: float = 0

    @property
    def warnings(self) -> dict[Fault, float]:
        return {fault: scoring.warning(fault, alarm) for fault, alarm in self.alarms.items()}


def replay(experiment: Experiment) -> Replays:
    replays = Replays()
    for run in experiment.runs:
        file, faults = run.telemetry, run.faults.values()
        alarms = experiment.backtest.replay(file, run.rows)["alarms"]
        replays.alarms |= {fault: scoring.first_alarm(fault, alarms) for fault in faults}
        victims = {fault.host for fault in faults}
        replays.untouched_alarms += [alarm for alarm in alarms if alarm["host"] not in victims]
        victims_share = file.present[list(run.faults)].sum() / file.present.sum()
        replays.untouched_days += file.host_days * (1 - victims_share)
    return replays


def compare(experiment: Experiment, detectors: dict[str, dict[Fault, float]]) -> Figures:
    faults = list(detectors["Lifeboat"])
    groups = {
        **{kind: [fault for fault in faults if fault.kind == kind] for kind in KINDS},
        **{shape: [fault for fault in faults if fault.shape == shape] for shape in BENDS},
        **{file.name: [fault for fault in faults if fault.file.startswith(file.name)]
           for file in experiment.routine},
        "all": faults}
    scores = {group: {name: scoring.summarise(members, warnings)
                      for name, warnings in detectors.items()} for group, members in groups.items()}
    print("\nShare of the faults of 1 h or more that are warned of 10 min ahead; median warning:")
    report.table(
        ("faults", "count", "1 h or more", "median length", *detectors),
        [(group, len(groups[group]), row["Lifeboat"]["long_faults"],
          f"{np.median([fault.duration for fault in groups[group]]) / MINUTE:.0f} min",
          *(f"{each['in_time']:.1%} {each['median_warning'] / MINUTE:6.1f} min"
            for each in row.values())) for group, row in scores.items()])
    return scores


def false_alarms(replays: Replays) -> Figures:
    """The runs of one file share its readings, so one false alarm may count once in each."""
    figures: Figures = {"host_days": replays.untouched_days}
    for level in "failing", "suspect":
        alarms = at_level(level, replays.untouched_alarms)
        figures[level] = len(alarms)
        print(f"Untouched hosts, {level}: {len(alarms)} episodes"
              f" ({len({(alarm['host'], alarm['time']) for alarm in alarms})} distinct),"
              f" {1000 * len(alarms) / replays.untouched_days:.2f} per 1,000 host-days")
    return figures


def forecasts(replays: Replays) -> Figures:
    held = [scoring.forecast_holds(fault, alarm)
            for fault, alarm in replays.alarms.items() if alarm]
    given, inside = len(held) - held.count(None), held.count(True)
    print(f"Forecasts: {given} of {len(held)} alarms gave an interval, and {inside} failures"
          f" ({inside / max(given, 1):.1%}) fell inside it")
    return {"alarms": len(held), "given": given, "inside": inside}


def list_worst(replays: Replays, count: int) -> None:
    """The long faults with the least warning, misses first."""
    warnings = replays.warnings
    worst = sorted((fault for fault in warnings if fault.duration >= HOUR),
                   key=lambda fault: (warnings[fault], -fault.duration))[:count]
    report.table(("file", "host", "kind", "shape", "reason", "onset", "length, min", "warning"),
                 [(fault.file, fault.host, fault.kind, fault.shape,
                   (replays.alarms[fault] or {"reason": "missed"})["reason"], f"{fault.onset:.0f}",
                   f"{fault.duration / MINUTE:.0f}", f"{warnings[fault] / MINUTE:.0f}")
                  for fault in worst], labels=5)


def measure(experiment: Experiment) -> Figures:
    report.heading(f"Warning of modelled faults, in {len(experiment.runs)} runs")
    baselines = experiment.baselines
    for name, baseline in baselines.items():
        print(f"{name}: {baseline.rules[0]}; {baseline.rules[1]}")
    replays = replay(experiment)
    scores = compare(experiment, {"Lifeboat": replays.warnings,
                                  **{name: each.warnings for name, each in baselines.items()}})
    print()
    figures = {"scores": scores, "untouched": false_alarms(replays),
               "forecasts": forecasts(replays),
               "baselines": {name: list(map(str, each.rules)) for name, each in baselines.items()}}
    if experiment.worst:
        list_worst(replays, experiment.worst)

    ours = scores["all"]["Lifeboat"]
    medians = [scores["all"][name]["median_warning"] for name in baselines]
    interval = min(file.interval for file in experiment.routine)
    if max(medians) < interval:
        print(f"The baselines' median is raised to one sampling interval, {interval:.0f} s.")
    ratio = scoring.ratio(ours["median_warning"], medians, interval)
    met = report.targets(
        ("faults of 1 h or more failing 10 min ahead", f"{ours['in_time']:.1%}",
         f">= {IN_TIME:.0%}", ours["in_time"] >= IN_TIME),
        ("median warning over the better baseline's", f"{ratio:.2f}", f">= {RATIO}",
         ratio >= RATIO))
    return {"met": met, "ratios": {"warning_time": ratio}, **figures}
