"""The lab as a whole: Xen hosts on a private network, for the length of a `with` block."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from .emulator import Hardware
from .host import Host
from .namespace import PrivateNamespace
from .network import MAX_GUESTS, MAX_HOSTS, addresses_by_name, make_bridges
from .node import CommandError
from .scratch import scratch_folder
from .waiting import concurrently

BUILD_IMAGES = Path(__file__).resolve().parents[2] / "images" / "build"
FOLDER_PREFIX = "lifeboat-lab-"
NAMESPACE_LINK = "network"
SHARED_DISK_BYTES = 16 << 20


class Lab:
    """Boots node1 to nodeN, each with `programs` in its PATH.

    Guests 1 to `disks` have a disk that every host sees. `libvirt=False` saves starting libvirtd.
    """

    def __init__(self, hosts: int = 3, programs: Sequence[Path | str] = (), *,
                 libvirt: bool = True, cpus: int = 2, memory_mib: int = 1536,
                 disks: int = 4) -> None:
        if hosts > MAX_HOSTS or disks > MAX_GUESTS:
            raise ValueError(f"a lab has room for {MAX_HOSTS} hosts and {MAX_GUESTS} disks")
        self.hosts: list[Host] = []
        self._host_count = hosts
        self._programs = {Path(program).name: Path(program).read_bytes() for program in programs}
        self._libvirt = libvirt
        self._cpus = cpus
        self._memory_mib = memory_mib
        self._disk_count = disks

    def __enter__(self) -> Self:
        with ExitStack() as teardown:
            self.folder = teardown.enter_context(scratch_folder(FOLDER_PREFIX))
            self.namespace = namespace = teardown.enter_context(closing(PrivateNamespace()))
            (self.folder / NAMESPACE_LINK).symlink_to(namespace.path)
            make_bridges(namespace)
            hardware = Hardware(_build_images(), self._cpus, self._memory_mib, self._make_disks())
            self.hosts = [Host(self.folder, namespace, number, hardware, self._libvirt)
                          for number in range(1, self._host_count + 1)]
            for host in self.hosts:
                teardown.enter_context(host.bmc)
                teardown.callback(host.power_off)
            concurrently(self._commission, self.hosts)
            self._teardown = teardown.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._teardown.close()

    def save_logs(self, folder: Path, *patterns: str) -> None:
        """Copy each host's console to folder/HOST, and from hosts that still answer, Xen's and
        libvirt's logs and the files that match the shell `patterns`."""
        wanted = " ".join(["/var/log/xen/*", "/var/log/libvirt/*/*", *patterns])

        def save(host: Host) -> None:
            destination = folder / host.name
            destination.mkdir(parents=True, exist_ok=True)
            shutil.copy(host.console_log, destination / "console.log")
            if not host.powered:
                return
            with suppress(OSError, CommandError):
                for path in host.run(f"find {wanted} -type f", check=False).stdout.splitlines():
                    copy = destination / path.lstrip("/")
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(host.read_bytes(path))
        concurrently(save, self.hosts)

    def _make_disks(self) -> list[Path]:
        disks = [self.folder / f"guest{number}.raw" for number in range(1, self._disk_count + 1)]
        for disk in disks:
            with disk.open("wb") as file:
                file.truncate(SHARED_DISK_BYTES)
        return disks

    def _commission(self, host: Host) -> None:
        host.power_on()
        names = {"localhost": "127.0.0.1"} | addresses_by_name()
        host.write("/etc/hosts", "".join(f"{address} {name}\n" for name, address in names.items()))
        for name, content in self._programs.items():
            host.write(f"/usr/local/bin/{name}", content, mode=0o755)


def _build_images() -> Path:
    return Path(subprocess.check_output([BUILD_IMAGES], text=True).strip())
