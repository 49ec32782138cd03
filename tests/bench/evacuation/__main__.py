"""Measures Lifeboat's moves beside stock Xen's. See docs/performance.md."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from bench.predictor import report
from bench.predictor.report import Figures
from lab.cluster import Lab
from lab.deployment import LOGS
from lab.job import JobError
from lab.node import CommandError

from . import keep, options, relay, summary
from .campaign import LOADS, Campaign
from .testbed import Testbed


class Record:
    """The JSON file, written after each part so that one which fails loses none of the others."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._figures: Figures = {"ratios": {}}

    def add(self, figures: Figures) -> None:
        self._figures |= figures | {"ratios": self._figures["ratios"] | figures.get("ratios", {})}
        self.path.write_text(json.dumps(self._figures, indent=2) + "\n")


def measure_moves(testbed: Testbed, arguments: argparse.Namespace, record: Record) -> None:
    campaign = Campaign(testbed, arguments.slow_mbit)
    parts = options.lab_parts(arguments)
    for load in LOADS:
        campaign.run(options.plan_of(arguments), load)
        record.add(summary.figures(campaign.results, parts) | {"slow_mbit": campaign.slow_mbit})
    met = summary.show(campaign.results, parts)
    record.add({"met": met})
    if arguments.keep:
        keep.serve(record.path.with_suffix(".fifo"), testbed, campaign)
    right = testbed.finish_jobs()
    record.add({"met": met | report.targets(
        ("the MPI jobs' checksums", "right" if right else "wrong", "right", right))})


def measure_in_lab(build: Path, arguments: argparse.Namespace, record: Record) -> None:
    report.heading("Moves on real Xen, on emulated hosts")
    logs = build / "lab-logs" / "bench-evacuation"
    with Lab(3, [build / "lifeboat-dom0d"]) as lab:
        try:
            measure_moves(Testbed(lab, build), arguments, record)
        finally:
            lab.save_logs(logs, LOGS)
            for log in lab.folder.glob("controller/*.log"):
                shutil.copy(log, logs)


def main() -> None:
    arguments = options.parse_arguments()
    build = arguments.build.resolve()
    record = Record(build / "bench" / "evacuation.json")
    if "relay" in arguments.parts:
        record.add(relay.measure(build, arguments.runs))
    if options.lab_parts(arguments):
        measure_in_lab(build, arguments, record)
    print(f"\nWrote {record.path}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError, CommandError, JobError) as error:
        sys.exit("\n".join([str(error), *getattr(error, "__notes__", [])]))
