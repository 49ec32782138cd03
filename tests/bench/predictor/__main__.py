"""Measures the predictor's false alarms, warning time and speed. See docs/performance.md."""

import argparse
import importlib
import json
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from . import export, incidents, report, routine, speed, telemetry, warning
from .backtest import Backtest
from .experiment import Experiment
from .report import Figures


def fence(experiment: Experiment) -> Figures:
    report.heading("FENCE's faults, injected into test hosts")
    # Imported late, so that the other parts need nothing of the lab.
    trials = importlib.import_module("bench.fence")
    return dict(trials.run(experiment.backtest.build, experiment.seed))


PARTS = {"routine": routine.measure, "faults": warning.measure, "incidents": incidents.measure,
         "speed": speed.measure, "fence": fence}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.predictor", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds sensors/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10 ** 9))
    parser.add_argument("--faults", type=int, default=1000, metavar="N",
                        help="draw runs until N faults last an hour or more")
    parser.add_argument("--worst", type=int, default=0, metavar="N",
                        help="list the N long faults with the least warning")
    parser.add_argument("--export", type=Path, metavar="FOLDER",
                        help="write the faulted CSVs and truth.csv, and measure nothing")
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.worst < 0 or arguments.faults < 1:
        parser.error("--seed and --worst cannot be negative, and --faults is at least 1")
    return arguments


def require_data(data: Path) -> None:
    for name in (*telemetry.ROUTINE, telemetry.OVERHEAT, telemetry.CHILLED_WATER):
        if not (path := telemetry.path_of(data, name)).is_file():
            sys.exit(f"{path} is absent. The benchmark needs Texas Tech's Quanah telemetry, which"
                     " is kept outside the project: set DATA (see docs/performance.md).")


def measure(experiment: Experiment, parts: list[str]) -> None:
    results: Figures = {"ratios": {}, "seed": experiment.seed}
    path = experiment.backtest.build / "bench" / "predictor.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    for part in parts:
        results[part] = PARTS[part](experiment)
        results["ratios"] |= results[part].pop("ratios", {})
        # After each part, so that one which cannot run here loses none of the others.
        path.write_text(json.dumps(results, indent=2) + "\n")
    print(f"\nWrote {path}")


def main() -> None:
    arguments = parse_arguments()
    if arguments.export or arguments.parts != ["fence"]:
        require_data(arguments.data)
    print(f"Seed {arguments.seed}; SEED={arguments.seed} repeats these faults.")
    with tempfile.TemporaryDirectory() as scratch:
        experiment = Experiment(arguments.data, Backtest(arguments.build.resolve(), Path(scratch)),
                                arguments.seed, arguments.faults, arguments.worst)
        if arguments.export:
            export.write(experiment.runs, arguments.export)
            print(f"Wrote {len(experiment.runs)} runs and truth.csv to {arguments.export}")
        else:
            measure(experiment, arguments.parts)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
