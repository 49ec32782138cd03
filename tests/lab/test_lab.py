"""The lab's own promise: however its owner ends, nothing is left behind."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lab
from lab.waiting import wait_for

SCRIPTS = Path(lab.__file__).parents[1]
IMAGE_BUILD_TIMEOUT = 600
OWNER = """
import signal
from lab.cluster import Lab

signal.signal(signal.SIGINT, signal.default_int_handler)
with Lab(hosts=1):
    signal.pause()
"""


def programs_using(folder: Path) -> list[str]:
    listing = subprocess.check_output(["ps", "-eww", "-o", "args="], text=True)
    return [line.split()[0] for line in listing.splitlines() if str(folder) in line]


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_lab(ending: str, tmp_path: Path,
                                  monkeypatch: pytest.MonkeyPatch) -> None:
    subprocess.run([SCRIPTS.parent / "images" / "build"], check=True, timeout=IMAGE_BUILD_TIMEOUT)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    owner = subprocess.Popen([sys.executable, "-c", OWNER], cwd=SCRIPTS)
    try:
        wait_for("the host and its BMC to start",
                 lambda: {"qemu-system-x86_64", "ipmi_sim"} <= set(programs_using(tmp_path)), 30)
        owner.send_signal(signal.Signals[ending])
        owner.wait(timeout=10)
    finally:
        owner.kill()

    wait_for("the lab's processes to end", lambda: not programs_using(tmp_path), 10)
    assert list(tmp_path.iterdir()) == []
