"""What the controller keeps and does with the predictor's learning: repairs, restarts and rooms."""

import time

import pytest

from lab import inventory
from standin import until


def wait_for_health(site, host, health):
    until(f"{host} to be {health}", lambda: site.host_view(host)["health"] == health)


def restart(site, how, *guests):
    getattr(site.controller, how)()
    site.start_controller()
    site.wait_until_ready(*guests)


def test_a_recorded_repair_starts_a_probation_that_outlasts_a_restart(site, add_server):
    site.start_controller()
    host, spare = add_server("node1"), add_server("spare1")
    guest = host.create_guest("guest1")
    site.wait_until_ready(guest)
    host.bmc.set_reading("CPU1 Temp", 97)
    until("the guest to flee", lambda: spare.state_of(guest) == "running")
    host.bmc.set_reading("CPU1 Temp", 40)
    site.lifeboat("drain", "node1", "-m", "for the technician")
    assert "'lifeboat repaired node1'" in site.lifeboat("why", "node1").stdout

    time.sleep(1)
    site.lifeboat("repaired", "node1", "-m", "new paste")
    restart(site, "kill", guest)
    view = site.host_view(host)
    assert (view["health"], view["on_probation"]) == ("healthy", True)
    assert view["repair"]["note"] == "new paste" and view["hold"]["note"] == "for the technician"
    assert "admin recorded the repair of node1: new paste" in site.events("admin")
    assert "on probation" in site.lifeboat("hosts").stdout

    site.lifeboat("repaired", "node1", "--new-hardware")
    restart(site, "kill", guest)
    assert not site.host_view(host)["on_probation"]


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_what_broke_while_the_controller_was_down_is_not_taken_for_normal(site, add_server, how):
    site.start_controller()
    fanless, unplugged = add_server("node1"), add_server("node2")
    site.wait_until_ready()
    site.lifeboat("pause")  # its commit follows that of the first lessons
    for host in fanless, unplugged:
        host.daemon.stop()  # so that no backlog tells the story again
    getattr(site.controller, how)()
    fanless.bmc.set_reading("Fan2", 0)
    unplugged.bmc.set_bit("PSU Redundancy", inventory.REDUNDANCY_LOST)
    site.start_controller()
    for host in fanless, unplugged:
        host.daemon.start()
        wait_for_health(site, host, "suspect")

    for host in fanless, unplugged:
        site.lifeboat("repaired", host.name, "--new-hardware")
    site.wait_until_ready()
    assert [site.host_view(host)["health"] for host in (fanless, unplugged)] == ["healthy"] * 2
    assert "never turned: Fan2" in site.host_view(fanless)["faults"]["sensors"]


def test_a_warming_rack_is_one_event_and_its_guests_flee_only_to_cool_air(site, add_server):
    site.configure(groups='{ hosts = ["node1", "node2", "spare1"]; rack = "r1"; }')
    site.start_controller()
    rack = [add_server(name) for name in ("node1", "node2", "spare1")]
    guest = rack[0].create_guest("guest1")
    site.wait_until_ready(guest)
    for host in rack:
        host.bmc.set_reading("Inlet Temp", 33)
    until("the room event", lambda: site.events("room"))
    status = site.lifeboat("status", check=False)
    assert status.returncode == 4 and "ROOM EVENT: " in status.stdout

    rack[0].bmc.set_reading("Inlet Temp", 46)
    [stuck] = until("the guest to be stuck", lambda: site.events("guest_stuck"))
    assert "spare1: it is in the same warm air" in stuck and site.moves() == []

    cool = add_server("node9")
    until("the guest to reach cool air", lambda: cool.state_of(guest) == "running")
    assert len(site.events("room")) == 1


def test_a_run_of_corrected_memory_errors_makes_a_host_suspect(site, add_server):
    site.start_controller()
    host = add_server("node1")
    site.wait_until_ready()

    def log_errors(count):
        logged = len(site.events("hardware")) + count
        for _ in range(count):
            host.bmc.add_event(inventory.SensorType.MEMORY, 0,
                               sensor_number=host.bmc.sensor_number("PSU1 Status"))
        until("the events", lambda: len(site.events("hardware")) == logged)

    log_errors(10)
    assert site.host_view(host)["health"] == "healthy"
    log_errors(12)
    wait_for_health(site, host, "suspect")
    assert "corrected memory errors" in site.host_view(host)["reason"]
