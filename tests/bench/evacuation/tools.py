"""The ways to move a subject to its other host. Each returns the time at which its clock began."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from lab import health, stock
from lab.deployment import Deployment
from lab.guest import Guest
from lab.host import Host, Toolstack

from . import staging
from .subject import Subject

Mover = Callable[[Deployment, Subject], float]


def _by_stock(move: Callable[[Guest, Host, Host], None]) -> Mover:
    def mover(_: Deployment, subject: Subject) -> float:
        start = time.time()
        move(subject.guest, subject.host, subject.other_host)
        return start
    return mover


def _by_lifeboat(deployment: Deployment, subject: Subject) -> float:
    start = time.time()
    deployment.lifeboat(f"migrate {subject.guest.name} {subject.other_host.name}",
                        timeout=stock.MOVE_TIMEOUT)
    return start


def _carry_definition(_: Deployment, subject: Subject) -> None:
    """xl leaves it behind, which would spare Lifeboat's next move some work."""
    path = f"/etc/xen/{subject.guest.name}.cfg"
    subject.host.write(path, subject.other_host.read(path))
    subject.other_host.run(f"rm {path}")


def _repair_source(deployment: Deployment, subject: Subject) -> None:
    health.repair(deployment, subject.other_host)


@dataclass(frozen=True)
class Tool:
    """`tidy` runs after the move, outside all measurement."""

    title: str
    toolstack: Toolstack
    move: Mover
    tidy: Callable[[Deployment, Subject], None] | None = None


TOOLS = {
    "xl": Tool("xl migrate, TCP", "xl", _by_stock(stock.xl_over_tcp), _carry_definition),
    "virsh": Tool("virsh migrate, TCP", "libvirt", _by_stock(stock.virsh_over_tcp)),
    "ssh": Tool("xl migrate, ssh", "xl", _by_stock(stock.xl_over_ssh), _carry_definition),
    "lifeboat": Tool("Lifeboat", "xl", _by_lifeboat),
    "libvirt": Tool("Lifeboat, libvirt guest", "libvirt", _by_lifeboat),
    "staged": Tool("Lifeboat, staged", "xl", staging.stage_and_fail, _repair_source),
}
PLAIN_TCP = ("xl", "virsh")
