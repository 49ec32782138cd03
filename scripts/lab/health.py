"""Makes a host suspect, failing and healthy again, through its BMC."""

from .deployment import Deployment
from .host import Host
from .waiting import wait_for

FAN, NORMAL_RPM, WARNING_RPM = "Fan2", 6000, 1400
CPU, NORMAL_CELSIUS, CRITICAL_CELSIUS = "CPU1 Temp", 55, 97
REPAIR_TIMEOUT = 90


def slow_a_fan(host: Host) -> None:
    host.bmc.set_reading(FAN, WARNING_RPM)


def overheat(host: Host) -> None:
    host.bmc.set_reading(CPU, CRITICAL_CELSIUS)


def restore_readings(host: Host) -> None:
    host.bmc.set_reading(FAN, NORMAL_RPM)
    host.bmc.set_reading(CPU, NORMAL_CELSIUS)


def repair(deployment: Deployment, host: Host) -> None:
    def healthy() -> bool:
        seen = next(each for each in deployment.ask("hosts")["hosts"] if each["name"] == host.name)
        # A reading from before the host cooled may undo a repair.
        if seen["health"] == "failing":
            deployment.lifeboat(f"repaired {host.name}", check=False)
        return bool(seen["health"] == "healthy" and seen["judged"])
    restore_readings(host)
    wait_for(f"{host} to be healthy again", healthy, REPAIR_TIMEOUT, pause=3)
