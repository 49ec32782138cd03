"""Injects FENCE's five faults into test hosts, and prints recall and precision."""

import argparse
import subprocess
import sys
from pathlib import Path

from . import run

parser = argparse.ArgumentParser(prog="bench.fence", description=__doc__)
parser.add_argument("--build", type=Path, required=True, help="the folder of the programs")
parser.add_argument("--data", help=argparse.SUPPRESS)  # make gives it to every benchmark
parser.add_argument("--seed", type=int, help="repeats a choice of victims and onsets")
parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave each trial's CSV there")
arguments = parser.parse_args()
try:
    result = run(arguments.build.resolve(), arguments.seed, arguments.keep)
except (OSError, subprocess.CalledProcessError) as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit(130)
sys.exit(not all(result.met.values()))
