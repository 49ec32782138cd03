"""A host that turns suspect, has its guest staged, fails, and is repaired, all through its BMC."""

from typing import Any

from lab.deployment import Deployment
from lab.host import Host
from lab.node import CommandError
from lab.stock import MOVE_TIMEOUT
from lab.waiting import wait_for

from .subject import Subject

FAN, NORMAL_RPM, WARNING_RPM = "Fan2", 6000, 1400
CPU, NORMAL_CELSIUS, CRITICAL_CELSIUS = "CPU1 Temp", 55, 97
STAGE_TIMEOUT = 240
HEALTH_TIMEOUT = 90
POLL_PAUSE = 0.5


def stage_and_fail(deployment: Deployment, subject: Subject) -> float:
    """Returns the time at which the controller recorded `failing`."""
    host = subject.host

    def latest_move() -> dict[str, Any]:
        moves = [move for move in deployment.ask("moves")["moves"]
                 if move["guest"] == subject.guest.name and move["id"] not in earlier]
        return dict(moves[-1]) if moves else {}

    earlier = {move["id"] for move in deployment.ask("moves")["moves"]}
    try:
        host.bmc.set_reading(FAN, WARNING_RPM)
        wait_for(f"{subject.guest} to be staged", lambda: latest_move().get("staged"),
                 STAGE_TIMEOUT, POLL_PAUSE)
        host.bmc.set_reading(CPU, CRITICAL_CELSIUS)
        wait_for("the staged move to end", lambda: latest_move()["outcome"] in ("moved", "failed"),
                 MOVE_TIMEOUT, POLL_PAUSE)
    finally:
        host.bmc.set_reading(FAN, NORMAL_RPM)
        host.bmc.set_reading(CPU, NORMAL_CELSIUS)
    if latest_move()["outcome"] != "moved":
        raise CommandError(f"the staged move ended so: {latest_move()}")
    return max(float(event["time"])
               for event in deployment.ask(f"events --host {host.name}")["events"]
               if event["text"].startswith(f"{host.name} is failing"))


def repair(deployment: Deployment, host: Host) -> None:
    def healthy() -> bool:
        # A reading from before the host cooled may undo a repair.
        if _health(deployment, host) == "failing":
            deployment.lifeboat(f"repaired {host.name}", check=False)
            return False
        return _health(deployment, host) == "healthy"
    wait_for(f"{host} to be healthy again", healthy, HEALTH_TIMEOUT, pause=3)


def _health(deployment: Deployment, host: Host) -> str:
    return next(str(each["health"]) for each in deployment.ask("hosts")["hosts"]
                if each["name"] == host.name)
