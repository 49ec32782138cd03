"""Samples a second of the whole `lifeboat backtest` command, on one core, by the wall clock."""

import os
import statistics
import subprocess
import time

from . import report
from .experiment import Experiment
from .report import Figures

REPEATS = 7
TARGET = 5e6


def seconds_of(command: list[str]) -> float:
    core = max(os.sched_getaffinity(0))
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True,
                   preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    return time.perf_counter() - start


def measure(experiment: Experiment) -> Figures:
    report.heading("Speed of the backtest")
    file = max(experiment.routine, key=lambda file: file.samples)
    command = experiment.backtest.command(file)
    seconds = [seconds_of(command) for _ in range(REPEATS)]
    rate = file.samples / statistics.median(seconds)
    print(f"{file.name}: {file.samples:,} non-empty values in {min(seconds):.3f} to"
          f" {max(seconds):.3f} s, over {REPEATS} runs")
    met = report.targets(("million samples a second, median", f"{rate / 1e6:.2f}",
                          f">= {TARGET / 1e6:g}", rate >= TARGET))
    return {"met": met, "samples": file.samples, "seconds": seconds, "samples_per_second": rate}
