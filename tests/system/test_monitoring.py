"""From the BMC and gmond to RRD files and verdicts, with sources that misbehave."""

import json
import math
import re
import subprocess
import time

import pytest

from lab import inventory
from lab.gmond import Gmond
from standin import until

DELL_AND_INTEL = ("dell_c6320", "dell_r630", "dell_r730", "dell_r730xd", "s2600kp", "s2600tp")


def stored(site, host, sensor, function="AVERAGE", index=0):
    """One sensor's last minute, as rrdtool reads it: {epoch second: value}."""
    folder = site.folder / "state" / "series" / host.name
    catalog = json.loads((folder / "index.json").read_text())
    file, column = [(file["file"], series["ds"]) for file in catalog["files"]
                    for series in file["series"] if series["name"] == sensor][index]
    fetched = subprocess.run(["rrdtool", "fetch", folder / file, function, "-s", "-60"],
                             capture_output=True, text=True)
    if fetched.returncode != 0:
        raise OSError(fetched.stderr)
    heading, _, *rows = fetched.stdout.splitlines()
    place = heading.split().index(column) + 1
    values = {int(row.split(":")[0]): float(row.split()[place]) for row in rows}
    return {second: value for second, value in values.items() if not math.isnan(value)}


def faults(site, host):
    return site.host_view(host)["faults"]


def test_readings_reach_rrd_files(site, add_server):
    site.start_controller()
    with Gmond(site.folder / "gmond", "node1", port=site.free_port(),
               metrics_port=site.free_port()) as gmond:
        host = add_server("node1", settings=f'gmond = {{ port = {gmond.port}; host = "node1"; }};')
        host.bmc.set_available("Fan3", False)
        until("a stored reading", lambda: len(stored(site, host, "CPU1 Temp")) >= 3)
        until("a stored metric", lambda: "cpu_num" in (
            site.folder / "state/series/node1/index.json").read_text())
        assert min(until("its value", lambda: stored(site, host, "cpu_num")).values()) >= 1

    assert set(stored(site, host, "CPU1 Temp").values()) == {55}
    assert [set(stored(site, host, "DIMM Temp", index=i).values()) for i in (0, 1)] == [{38}, {41}]
    assert 0 not in stored(site, host, "Fan3").values()
    assert max(stored(site, host, "Fan3"), default=0) < max(stored(site, host, "Fan4"))
    until("the dead gmond to be noticed", lambda: "gmond" in faults(site, host))
    assert site.host_view(host)["health"] == "healthy"


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_a_controller_restart_loses_no_sample(site, add_server, how):
    site.configure()
    site.controller.config.write_text(
        site.controller.config.read_text().replace("flush_interval = 1", "flush_interval = 4"))
    site.start_controller()
    host = add_server("node1")
    first = min(until("a stored reading", lambda: stored(site, host, "Power")))
    time.sleep(2)
    getattr(site.controller, how)()
    host.bmc.set_reading("Power", 400)
    time.sleep(3)
    host.bmc.set_reading("Power", 280)
    site.start_controller()

    end = int(time.time()) + 1
    until("the backlog to be stored", lambda: max(stored(site, host, "Power")) >= end)
    series = stored(site, host, "Power")
    assert set(range(first, end)) <= set(series)
    assert 2 <= list(series.values()).count(400) <= 3
    assert site.events("liveness") == ["node1 is up"]


def test_a_full_backlog_drops_the_oldest_and_says_so(site, add_server):
    host = add_server("node1", settings="backlog_mib = 0.01; interval = 0.1;")
    until("the backlog to fill", lambda: "the backlog is full" in host.daemon.log.read_text())
    site.start_controller()
    until("the loss to be told", lambda: "dropped" in " ".join(site.events("storage")))


def test_a_hung_bmc_is_a_monitoring_fault_that_mends_itself(site, add_server):
    site.start_controller()
    host, _ = add_server("node1"), site.add_host("node2")
    guest = host.create_guest("guest1")
    site.wait_until_ready(guest)

    host.bmc.freeze()
    until("the fault", lambda: "ipmi" in faults(site, host))
    second = host.create_guest("guest2")
    site.wait_until_ready(second)
    view = site.host_view(host)
    assert (view["liveness"], view["health"], site.moves()) == ("up", "healthy", [])

    host.bmc.thaw()
    until("the fault to clear", lambda: not faults(site, host))
    host.bmc.set_reading("Fan1", 0)
    until("readings to count again", lambda: site.host_view(host)["health"] == "suspect")


def test_a_silent_host_goes_down_and_nothing_moves(site):
    site.configure("down_after = 4;")
    site.start_controller()
    host, _ = site.add_host("node1"), site.add_host("node2")
    site.wait_until_ready(host.create_guest("guest1"))
    host.daemon.kill()
    until("it to be down", lambda: site.host_view(host)["liveness"] == "down")
    assert site.moves() == [] and site.ask("guests")["guests"][0]["state"] == "unknown"
    host.daemon.start()
    until("it to be back", lambda: site.host_view(host)["liveness"] == "up")


def test_a_new_event_and_a_lost_redundancy_are_heard(site, add_server):
    site.start_controller()
    host = add_server("node1")
    site.wait_until_ready()
    host.bmc.set_bit("PSU Redundancy", inventory.REDUNDANCY_LOST)
    until("suspicion", lambda: site.host_view(host)["health"] == "suspect")
    host.bmc.set_bit("PSU Redundancy", inventory.REDUNDANCY_LOST, False)
    until("relief", lambda: site.host_view(host)["health"] == "healthy")

    host.bmc.add_event(inventory.SensorType.MEMORY, 1,
                       sensor_number=host.bmc.sensor_number("PSU1 Status"))
    [event] = until("the event", lambda: site.events("hardware"))
    assert "uncorrectable" in event.lower()
    until("suspicion", lambda: site.host_view(host)["health"] == "suspect")


def test_no_dell_or_intel_inventory_causes_a_move(site, add_server, shared_data):
    site.start_controller()
    site.add_host("spare", cpus=64)
    hosts = [add_server(name, shared_data / "bmc" / f"{name}.emu") for name in DELL_AND_INTEL]
    site.wait_until_ready(*(host.create_guest(f"guest-of-{host}") for host in hosts))
    for host in hosts:
        index = site.folder / "state" / "series" / host.name / "index.json"
        name = json.loads(until("its series", index.read_text))["files"][0]["series"][0]["name"]
        until("several readings", lambda: "ipmi" not in faults(site, host) and
              len(stored(site, host, name)) >= 5)

    assert site.moves() == []
    assert "failing" not in " ".join(site.events("health"))
    r630 = site.host_view(hosts[1])
    assert r630["health"] == "healthy" and "-124 C" in r630["faults"]["sensors"]


class HastyGmond(Gmond):
    def _settings(self):
        return re.sub(r"(collect_every|time_threshold) = \d+", r"\1 = 2", super()._settings())


def test_the_shipped_gmond_goes_on_reporting(site):
    with HastyGmond(site.folder / "gmond", "node1", port=site.free_port(),
                    metrics_port=site.free_port()) as gmond:
        def reported():
            return int(re.search(rb'<HOST NAME="node1".*?REPORTED="(\d+)"', gmond.dump())[1])
        first = reported()
        until("later reports", lambda: reported() >= first + 4)
