"""The one lab of the benchmark: node1 holds the ranks that stay, and node2 and node3 the others."""

from pathlib import Path

from lab import stock
from lab.cluster import Lab
from lab.controller import NativeController
from lab.deployment import Deployment
from lab.guest import Guest
from lab.host import GUEST_CPU, Toolstack
from lab.waiting import concurrently

from .subject import MEMORY_MIB, Subject

GUESTS = 4
# dom0d's default. Reading an emulated BMC more often would slow every tool's moves.
SENSOR_INTERVAL = 5
# A failing host sends only the xl guest away, and only to the other of the pair.
SETTINGS = """\
groups = ( { hosts = "node[2-3]"; pool = "pair"; spare = true; } );
exclude_guests = ["guest3"];
share_cores = true;
limits = { moves_per_guest_hourly = 100; hosts_emptied_hourly = 100; };
"""


class Testbed:
    def __init__(self, lab: Lab, build: Path) -> None:
        self._lab = lab
        self._build = build
        stock.enable(lab)
        self.controller = NativeController(lab.folder / "controller", lab.namespace, build)
        node1, node2, node3 = lab.hosts
        concurrently(lambda host: host.pin_dom0(), lab.hosts)

        def create(number: int) -> Guest:
            if number in (1, 4):
                return node1.create_guest(number, disk=True, autostart=False, cpus=GUEST_CPU)
            return lab.hosts[number - 1].create_guest(
                number, "xl" if number == 2 else "libvirt", disk=True, autostart=False,
                cpus=GUEST_CPU, memory_mib=MEMORY_MIB)
        guest1, guest2, guest3, guest4 = concurrently(create, range(1, GUESTS + 1))
        self.deployment = Deployment(lab.hosts, SETTINGS, interval=SENSOR_INTERVAL,
                                     native=self.controller)
        xl, libvirt = concurrently(lambda cast: Subject(*cast), [(guest1, guest2, node2, node3),
                                                                 (guest4, guest3, node3, node2)])
        self.subjects: dict[Toolstack, Subject] = {"xl": xl, "libvirt": libvirt}
        self._awake = xl
        libvirt.freeze()
        self.deployment.wait_until_ready(GUESTS)

    def wake(self, toolstack: Toolstack) -> Subject:
        """Let only this toolstack's job run."""
        subject = self.subjects[toolstack]
        if subject is not self._awake:
            self._awake.freeze()
            subject.thaw()
            self._awake = subject
        return subject

    def limit_links(self, mbit: float | None) -> None:
        for host in self._lab.hosts:
            host.migration_link.limit(mbit)

    def reinstall(self) -> None:
        """Restart both daemons from the build folder."""
        self.controller.stop()
        self.deployment.replace_dom0d(self._build / "lifeboat-dom0d")
        self.controller.start()
        self.deployment.wait_until_ready(GUESTS)

    def finish_jobs(self) -> bool:
        """Say whether both jobs end with the right result."""
        for subject in self.subjects.values():
            subject.thaw()
        return all([subject.finish() for subject in self.subjects.values()])
