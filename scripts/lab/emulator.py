"""The QEMU that stands in for a host's hardware."""

import subprocess
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .bmc import Bmc
from .namespace import Namespace
from .network import Link
from .node import BOOT_TIMEOUT, KERNEL_OPTIONS, Node
from .service import Service

# Guests crash now and then, of an interrupt delivered twice, if virtual CPUs share one thread.
EMULATION = "tcg,thread=multi"
# PVH guests need nested paging. Richer models bring RDTSCP, on which guests crash under emulation.
PROCESSOR = "qemu64,+svm,+npt"
DOM0_MEMORY_MIB = 640
# A dom0 with two CPUs is several times slower: each spins while the other is descheduled.
XEN_OPTIONS = (f"console=com1 com1=115200 dom0_mem={DOM0_MEMORY_MIB}M,max:{DOM0_MEMORY_MIB}M "
               "dom0_max_vcpus=1 bootscrub=no spec-ctrl=no xpti=no pv-l1tf=no")


@dataclass(frozen=True)
class Hardware:
    """What all hosts of a lab have in common."""

    images: Path
    cpus: int
    memory_mib: int
    shared_disks: Sequence[Path]


class Emulator(Service):
    """Ready once `dom0` answers. Its log is the serial console."""

    start_timeout = BOOT_TIMEOUT

    def __init__(self, folder: Path, namespace: Namespace, hardware: Hardware, bmc: Bmc,
                 links: Sequence[Link], dom0: Node, dom0_options: str) -> None:
        super().__init__(folder, namespace)
        self._hardware = hardware
        self._bmc = bmc
        self._links = links
        self._dom0 = dom0
        self._dom0_options = dom0_options
        self._uuid = uuid.uuid4()
        self._own_disk = folder / "disk.qcow2"
        subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw",
                        "-b", hardware.images / "host.ext4", self._own_disk], check=True)

    def _is_ready(self) -> bool:
        return self._dom0.is_up()

    def _command_line(self) -> list[str | Path]:
        return ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio",
                "-accel", EMULATION, "-cpu", PROCESSOR, "-smp", str(self._hardware.cpus),
                "-m", str(self._hardware.memory_mib), "-uuid", str(self._uuid),
                *self._boot_options(), *self._disk_options(), *self._link_options(),
                *self._bmc_options()]

    def _boot_options(self) -> list[str | Path]:
        images = self._hardware.images
        dom0 = f"{images}/vmlinux {KERNEL_OPTIONS} {self._dom0_options}"
        return ["-kernel", images / "xen", "-append", XEN_OPTIONS,
                "-initrd", f"{dom0},{images}/host.initrd"]

    def _disk_options(self) -> list[str]:
        # With cache=unsafe a flush still reaches this machine's page cache, which outlives QEMU.
        disks = {self._dom0.name: f"file={self._own_disk},format=qcow2"}
        for disk in self._hardware.shared_disks:
            disks[disk.stem] = f"file={disk},format=raw,file.locking=off"
        options = []
        for serial, source in disks.items():
            options += ["-drive", f"{source},cache=unsafe,if=none,id={serial}",
                        "-device", f"virtio-blk-pci,drive={serial},serial={serial}"]
        return options

    def _link_options(self) -> list[str]:
        options = []
        for link in self._links:
            options += ["-netdev", f"tap,id={link.tap},ifname={link.tap},script=no,downscript=no",
                        "-device", f"virtio-net-pci,netdev={link.tap},mac={link.mac},romfile="]
        return options

    def _bmc_options(self) -> list[str]:
        endpoint = f"host={self._bmc.address},port={self._bmc.host_port}"
        return ["-chardev", f"socket,id=bmc-wire,{endpoint},reconnect=1,nodelay=on",
                "-device", "ipmi-bmc-extern,id=bmc,chardev=bmc-wire",
                "-device", "isa-ipmi-kcs,bmc=bmc"]
