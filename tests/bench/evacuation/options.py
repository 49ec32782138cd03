"""The benchmark's options, which also spell the further trials of --keep."""

import argparse
from pathlib import Path

from .campaign import LINKS, PARTS, Plan
from .tools import TOOLS


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def trial_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench.evacuation")
    parts = ["relay", *PARTS]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=_positive, default=3)
    parser.add_argument("--links", nargs="+", choices=LINKS, default=LINKS)
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--slow-mbit", type=_positive, metavar="N",
                        help="the slow link's rate; by default half of what stock Xen reaches")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = trial_parser()
    parser.add_argument("--build", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--keep", action="store_true",
                        help="keep the lab up afterwards, and take further trials from a FIFO")
    # make gives this to every benchmark.
    parser.add_argument("--data", help=argparse.SUPPRESS)
    return parser.parse_args()


def lab_parts(arguments: argparse.Namespace) -> list[str]:
    return [name for name in PARTS if name in arguments.parts]


def plan_of(arguments: argparse.Namespace) -> Plan:
    return Plan([PARTS[name] for name in lab_parts(arguments)],
                [link for link in LINKS if link in arguments.links], arguments.tools,
                arguments.runs)
