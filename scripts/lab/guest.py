"""A guest, wherever it runs, and its definition for each toolstack."""

from dataclasses import dataclass
from typing import Literal

from .namespace import Namespace
from .network import guest_address
from .node import BOOT_TIMEOUT, KERNEL_OPTIONS, Node
from .waiting import wait_for

GuestType = Literal["pvh", "pv"]

IMAGE_FOLDER = "/var/lib/lab"
MEMORY_MIB_WITH_MPI = 192
MEMORY_MIB_WITHOUT_MPI = 112


class Guest(Node):
    """Runs from memory. Its disk, if it has one, is /dev/xvda and holds no file system."""

    def __init__(self, namespace: Namespace, number: int) -> None:
        super().__init__(namespace, f"guest{number}", guest_address(number))
        self.uuid = f"11feb0a7-0000-4000-8000-{number:012x}"
        self.mac = f"00:16:3e:00:00:{number:02x}"
        self.disk_on_hosts = f"/dev/disk/by-id/virtio-{self.name}"

    def reboot(self, timeout: float = BOOT_TIMEOUT) -> None:
        """Reboot from inside, and return once the guest is back."""
        old_boot = self.boot_id()
        self.run("reboot -d 1 &")
        wait_for(f"{self} to reboot", lambda: self.is_up() and self.boot_id() != old_boot, timeout)


@dataclass(frozen=True)
class Definition:
    guest: Guest
    guest_type: GuestType
    mpi: bool
    memory_mib: int
    disk: bool
    cpus: str | None

    @property
    def _initramfs(self) -> str:
        return f"{IMAGE_FOLDER}/{'guest-mpi' if self.mpi else 'guest'}.initrd"

    @property
    def _kernel_options(self) -> str:
        # The default root, a tmpfs, may fill only half of the memory, which is too little for MPI.
        return (f"{KERNEL_OPTIONS} rootfstype=ramfs "
                f"lab_name={self.guest.name} lab_address={self.guest.address}")

    def for_xl(self) -> str:
        disk = f'disk = ["vdev=xvda,format=raw,target={self.guest.disk_on_hosts}"]\n'
        pinning = f'cpus = "{self.cpus}"\n'
        return f"""\
name = "{self.guest.name}"
uuid = "{self.guest.uuid}"
type = "{self.guest_type}"
memory = {self.memory_mib}
vcpus = 1
kernel = "{IMAGE_FOLDER}/vmlinux"
ramdisk = "{self._initramfs}"
cmdline = "{self._kernel_options}"
vif = ["bridge=xenbr0,mac={self.guest.mac}"]
{disk if self.disk else ""}{pinning if self.cpus else ""}"""

    def for_libvirt(self) -> str:
        # Left to itself libvirt would serve the disk through QEMU, which the hosts lack.
        disk = f"""\
    <disk type="block">
      <driver name="phy" type="raw"/>
      <source dev="{self.guest.disk_on_hosts}"/>
      <target dev="xvda" bus="xen"/>
    </disk>"""
        pinning = f'<cputune><vcpupin vcpu="0" cpuset="{self.cpus}"/></cputune>'
        return f"""\
<domain type="xen">
  <name>{self.guest.name}</name>
  <uuid>{self.guest.uuid}</uuid>
  <memory unit="MiB">{self.memory_mib}</memory>
  <vcpu>1</vcpu>
  {pinning if self.cpus else ""}
  <os>
    <type arch="x86_64">{"xenpvh" if self.guest_type == "pvh" else "linux"}</type>
    <kernel>{IMAGE_FOLDER}/vmlinux</kernel>
    <initrd>{self._initramfs}</initrd>
    <cmdline>{self._kernel_options}</cmdline>
  </os>
  <devices>
    <interface type="bridge">
      <source bridge="xenbr0"/>
      <mac address="{self.guest.mac}"/>
    </interface>
    <console type="pty"/>
{disk if self.disk else ""}
  </devices>
</domain>
"""
