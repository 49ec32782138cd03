"""Throughput of the stream code outside the emulator, beside an ssh pipe's."""

import statistics
import subprocess
from pathlib import Path

from bench.predictor import report
from bench.predictor.report import Figures
from lab.scratch import scratch_folder

from .ssh_pipe import SshPipe

BYTES = 2 << 30
TARGET = 2
# A transfer lasts a second or two, so one hiccup of the machine spoils it.
TRANSFERS_A_RUN = 3


def measure(build: Path, runs: int) -> Figures:
    report.heading(f"{BYTES >> 30} GiB of random bytes over loopback, without emulation")
    rates: dict[str, list[float]] = {"lifeboat": [], "ssh": []}
    with scratch_folder("lifeboat-relay-") as folder, SshPipe(folder / "ssh") as pipe:
        for order in (["init"], ["enrol", "source", "target"]):
            subprocess.check_output([build / "lifeboat", *order, "-d", folder])
        for _ in range(TRANSFERS_A_RUN * runs):
            pumped = subprocess.check_output([build / "bench" / "relay-pump", folder, str(BYTES)])
            rates["lifeboat"].append(_gbit(float(pumped)))
            rates["ssh"].append(_gbit(pipe.seconds_to_send(BYTES)))
            print(f"Lifeboat {rates['lifeboat'][-1]:.2f} Gbit/s, ssh {rates['ssh'][-1]:.2f} Gbit/s",
                  flush=True)
    ours, theirs = statistics.median(rates["lifeboat"]), statistics.median(rates["ssh"])
    ratio = ours / theirs
    met = report.targets((f"relay, times better ({ours:.2f} against {theirs:.2f} Gbit/s)",
                          f"{ratio:.2f}", f">= {TARGET}", ratio >= TARGET))
    return {"ratios": {"relay": ratio}, "relay": {"met": met, "gbit_a_second": rates}}


def _gbit(seconds: float) -> float:
    return 8 * BYTES / seconds / 1e9
