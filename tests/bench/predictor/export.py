"""Writes the runs out, for study with `lifeboat backtest`."""

import csv
from pathlib import Path

from .campaign import Run


def write(runs: list[Run], folder: Path) -> None:
    """One CSV for each run, and truth.csv, which lists the faults of them all."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "truth.csv", "w", newline="") as file:
        truth = csv.writer(file, lineterminator="\n")
        truth.writerow(("file", "host", "kind", "shape", "onset", "failure"))
        for run in runs:
            path = run.telemetry.write(folder / f"{run.name}.csv", run.rows)
            truth.writerows((path.name, fault.host, fault.kind, fault.shape, round(fault.onset),
                             round(fault.failure)) for fault in run.faults.values())
