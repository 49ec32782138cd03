"""Injects FENCE's five faults into test hosts, and scores how they are localised. Needs root.

docs/peers.md describes the experiment.
"""

import os
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.predictor import report
from lab.scratch import scratch_folder

from . import plan
from .recording import MODELLED, REAL, record
from .scoring import Score, judge

LEAST_PRECISION = 0.95


@dataclass(frozen=True)
class Result:
    seed: int
    scores: dict[str, Score]  # for each fault, "no fault" and "all"
    real: tuple[str, ...]
    modelled: dict[str, str]
    met: report.Figures

    def __iter__(self) -> Iterator[tuple[str, object]]:
        """So that dict() makes it ready for JSON."""
        return iter(asdict(self).items())


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def show(scores: dict[str, Score]) -> report.Figures:
    report.table(("fault", "trials", "recall", "false alarms", "precision", "median time, s"),
                 [(name, score.trials, figure(score.recall), score.false_alarms,
                   figure(score.precision), figure(score.median_seconds, 0))
                  for name, score in scores.items()])
    print(f"\nA host is a network namespace with 1% of a core. Real: {', '.join(REAL)}. Modelled:")
    for metric, how in MODELLED.items():
        print(f"  {metric}: {how}")
    recall = scores["all"].recall
    precision = min(scores[name].precision or 0 for name in scores if name != "no fault")
    return report.targets(("recall", figure(recall), "1.00", recall == 1),
                          ("least precision", figure(precision), f">= {LEAST_PRECISION}",
                           precision >= LEAST_PRECISION))


def run(build: Path, seed: int | None = None, keep: Path | None = None) -> Result:
    """Prints the result too. The trials' CSVs are left in the folder `keep`."""
    if os.geteuid() != 0:
        raise PermissionError("The test hosts are namespaces and control groups, which need root.")
    if not (build / "lifeboat").is_file():
        raise FileNotFoundError(f"{build / 'lifeboat'} is absent: run make.")
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
    seed = secrets.randbelow(10 ** 9) if seed is None else seed
    clusters = plan.draw(seed)
    print(f"Recording {sum(len(cluster.hosts) for cluster in clusters)} hosts for"
          f" {plan.DURATION // 60} minutes, with seed {seed}.", flush=True)
    with scratch_folder("lifeboat-fence-") as scratch:
        trials = judge(clusters, record(clusters, scratch, seed), build, keep or scratch)

    names = {fault: fault.value for fault in plan.Fault} | {None: "no fault"}
    scores = {name: Score.of([trial for trial in trials if trial.fault is fault])
              for fault, name in names.items()} | {"all": Score.of(trials)}
    return Result(seed, scores, REAL, MODELLED, show(scores))
