"""A Xen host: its dom0, its BMC, its cables and its power."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Literal

from .bmc import Bmc
from .emulator import Emulator, Hardware
from .guest import MEMORY_MIB_WITH_MPI, MEMORY_MIB_WITHOUT_MPI, Definition, Guest, GuestType
from .namespace import PrivateNamespace
from .network import MIGRATION, Link, ManagementLink, host_address, migration_address
from .node import BOOT_TIMEOUT, Node

Toolstack = Literal["xl", "libvirt"]

# A guest that is busy during a move may die on CPU 0. See "Odd choices" in docs/lab.md.
GUEST_CPU = "1"
BOOT_PROGRAMS = "/etc/lab/boot.d"
# xl's flags in order of precedence. A domain with none of them is running or waiting to.
STATES = {"d": "dying", "c": "crashed", "s": "shutdown", "p": "paused"}


@dataclass(frozen=True)
class Domain:
    """`state` is running, paused, shutdown (which includes suspended), crashed or dying."""

    domid: int
    uuid: str
    state: str


class Host(Node):
    def __init__(self, folder: Path, namespace: PrivateNamespace, number: int, hardware: Hardware,
                 libvirt: bool) -> None:
        super().__init__(namespace, f"node{number}", host_address(number))
        self.migration_address = migration_address(number)
        self.management_link = ManagementLink(namespace, number)
        self.migration_link = Link(namespace, MIGRATION, number)
        self.bmc = Bmc(folder / self.name, namespace=namespace)
        self._hardware = hardware
        self._emulator = Emulator(
            folder / self.name, namespace, hardware, self.bmc,
            links=(self.management_link, self.migration_link), dom0=self,
            dom0_options=f"lab_name={self.name} lab_address={self.address} "
                         f"lab_migration_address={self.migration_address} "
                         f"lab_libvirt={'yes' if libvirt else 'no'}")
        self.console_log = self._emulator.log

    @property
    def powered(self) -> bool:
        return self._emulator.running

    def power_on(self) -> None:
        """Return once the host has booted. Guests that it autostarts may still be booting."""
        self._emulator.start()

    def power_off(self) -> None:
        """Pull the plug: only what was flushed stays on the disk. The BMC lives on."""
        self._emulator.stop()

    def cut_links(self) -> None:
        self.management_link.cut()
        self.migration_link.cut()

    def mend_links(self) -> None:
        self.management_link.mend()
        self.migration_link.mend()

    def spawn(self, command: str, log: str) -> int:
        """Start a command in the background. Returns its pid, which is also its process group."""
        # Unlike dash, bash becomes a simple command instead of staying on as its parent.
        started = self.run(f"setsid bash -c {quote(command)} >>{quote(log)} 2>&1 & echo $!")
        return int(started.stdout)

    def run_at_boot(self, name: str, script: str) -> None:
        """Run a shell script in the background at each later boot, with /var/log/NAME.log."""
        self.write(f"{BOOT_PROGRAMS}/{name}", f"#!/bin/sh\n{script}\n", mode=0o755)

    def pin_dom0(self) -> None:
        """Until the next boot, leave GUEST_CPU to guests, which a move then keeps pinned there."""
        self.run("xl vcpu-pin Domain-0 all 0")

    def domains(self) -> dict[str, Domain]:
        """The guests that Xen has, by name, whichever toolstack made them."""
        domains = {}
        _heading, _dom0, *lines = self.run("xl list -v").stdout.splitlines()
        for line in lines:
            name, domid, _memory, _vcpus, flags, _time, uuid, *_ = line.split()
            state = next((state for flag, state in STATES.items() if flag in flags), "running")
            domains[name] = Domain(int(domid), uuid, state)
        return domains

    def create_guest(self, number: int, toolstack: Toolstack = "xl", *, disk: bool = False,
                     autostart: bool = True, cpus: str | None = None,
                     guest_type: GuestType = "pvh", mpi: bool = True,
                     memory_mib: int | None = None, wait: bool = True) -> Guest:
        """Define guestNUMBER for good, as an admin would, and start it."""
        if disk and number > len(self._hardware.shared_disks):
            raise ValueError(f"guest{number} has no disk: ask for Lab(disks={number})")
        guest = Guest(self._namespace, number)
        memory_mib = memory_mib or (MEMORY_MIB_WITH_MPI if mpi else MEMORY_MIB_WITHOUT_MPI)
        definition = Definition(guest, guest_type, mpi, memory_mib, disk, cpus)
        create = {"xl": self._create_with_xl, "libvirt": self._create_with_libvirt}[toolstack]
        create(definition, autostart)
        if wait:
            guest.wait_until_up()
        return guest

    def _create_with_xl(self, definition: Definition, autostart: bool) -> None:
        path = f"/etc/xen/{definition.guest.name}.cfg"
        self.write(path, definition.for_xl())
        if autostart:
            self.run(f"ln -sf {path} /etc/xen/auto && sync")
        self.run(f"xl create --quiet {path}", timeout=BOOT_TIMEOUT)

    def _create_with_libvirt(self, definition: Definition, autostart: bool) -> None:
        name = definition.guest.name
        # Standard input is a socket, which cannot be opened by name as a pipe can.
        self.run("cat | virsh define /dev/stdin", stdin=definition.for_libvirt().encode())
        if autostart:
            self.run(f"virsh autostart {name}")
        self.run(f"sync && virsh start {name}", timeout=BOOT_TIMEOUT)
