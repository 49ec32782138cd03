"""Control groups that cap a process's CPU and account for it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

QUOTA_US, PERIOD_US = 1000, 100_000
SHARE_OF_A_CORE = QUOTA_US / PERIOD_US

ROOT = Path("/sys/fs/cgroup")
# In the hybrid layout the cap belongs to version 1 and the accounts to version 2.
HYBRID = (ROOT / "unified").is_dir()
CAPS, ACCOUNTS = (ROOT / "cpu", ROOT / "unified") if HYBRID else (ROOT, ROOT)

# A group cannot be removed until its processes have finished dying.
JANITOR = """read -r _
for group; do
    for _ in $(seq 100); do
        if [ ! -d "$group" ] || rmdir "$group" 2>/dev/null; then break; fi
        sleep 0.1
    done
done"""


class Cgroup:
    def __init__(self, host: str) -> None:
        name = f"lifeboat-fence-{os.getpid()}-{host}"
        self._cap, self._account = CAPS / name, ACCOUNTS / name
        self.folders = {self._cap, self._account}

    def confine(self, pid: int) -> None:
        for folder in self.folders:
            folder.mkdir()
            (folder / "cgroup.procs").write_text(str(pid))
        if HYBRID:
            (self._cap / "cpu.cfs_period_us").write_text(str(PERIOD_US))
            (self._cap / "cpu.cfs_quota_us").write_text(str(QUOTA_US))
        else:
            (self._cap / "cpu.max").write_text(f"{QUOTA_US} {PERIOD_US}")

    def cpu_seconds(self) -> tuple[float, float]:
        """In user mode, and in the kernel."""
        fields = dict(map(str.split, (self._account / "cpu.stat").read_text().splitlines()))
        return int(fields["user_usec"]) / 1e6, int(fields["system_usec"]) / 1e6


@contextmanager
def cgroups_for(hosts: list[str]) -> Iterator[dict[str, Cgroup]]:
    """They go away even if their owner is killed."""
    groups = {host: Cgroup(host) for host in hosts}
    folders = [folder for group in groups.values() for folder in group.folders]
    with subprocess.Popen(["sh", "-c", JANITOR, "janitor", *folders], stdin=subprocess.PIPE,
                          start_new_session=True):
        yield groups
