"""Control groups that cap a process's CPU."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# No multiple of the kernel's tick, which would then find a job always at the same point.
QUOTA_US, PERIOD_US = 1013, 101_300
SHARE_OF_A_CORE = QUOTA_US / PERIOD_US

VERSION_1 = Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").exists()
ROOT = Path("/sys/fs/cgroup/cpu" if VERSION_1 else "/sys/fs/cgroup")

# A group cannot be removed until its processes have finished dying.
JANITOR = """read -r _
for group; do
    for _ in $(seq 100); do
        if [ ! -d "$group" ] || rmdir "$group" 2>/dev/null; then break; fi
        sleep 0.1
    done
done"""


def confine(pid: int, group: Path) -> None:
    group.mkdir()
    if VERSION_1:
        (group / "cpu.cfs_period_us").write_text(str(PERIOD_US))
        (group / "cpu.cfs_quota_us").write_text(str(QUOTA_US))
    else:
        (group / "cpu.max").write_text(f"{QUOTA_US} {PERIOD_US}")
    (group / "cgroup.procs").write_text(str(pid))


@contextmanager
def cgroups_for(hosts: list[str]) -> Iterator[dict[str, Path]]:
    """Places for confine(), which are cleared even if their owner is killed."""
    groups = {host: ROOT / f"lifeboat-fence-{os.getpid()}-{host}" for host in hosts}
    with subprocess.Popen(["sh", "-c", JANITOR, "janitor", *groups.values()],
                          stdin=subprocess.PIPE, start_new_session=True):
        yield groups
