"""From a sensor's reading to a moved guest, and an admin's ways to steer that."""

import json
import signal
import sqlite3
import subprocess
import time

import pytest

from standin import until


def health(site, host):
    return site.host_view(host)["health"]


def overheat(site, *hosts):
    for host in hosts:
        host.bmc.set_reading("CPU1 Temp", 97)
    until("the hosts to be failing", lambda: all(health(site, h) == "failing" for h in hosts))


def await_arrival(host, guest):
    until(f"{guest.name} to run on {host}",
          lambda: host.state_of(guest) == "running" and host.autostarts(guest))


@pytest.fixture
def trio(site, add_server):
    """A server with a guest, an idle host and a spare, under the given settings."""
    def start(settings=""):
        site.configure(settings)
        site.start_controller()
        hosts = add_server("node1"), add_server("node2"), add_server("spare1")
        guest = hosts[0].create_guest("guest1")
        site.wait_until_ready(guest)
        return *hosts, guest
    return start


def test_a_failing_host_is_emptied_and_stays_failing_until_resumed(site, trio):
    record = site.folder / "notifications"
    node1, _, spare, guest = trio(
        f'notify = {{ command = "sh -c \'echo $LIFEBOAT_EVENT $LIFEBOAT_HOST >>{record}\'"; }};')
    assert site.lifeboat("status").returncode == 0
    overheat(site, node1)
    await_arrival(spare, guest)
    assert spare.memory_of(guest) == guest.memory
    assert guest.memory[:64] not in spare.cable.traffic and len(spare.cable.traffic) > 4 << 20
    until("the notifications", lambda: record.read_text().endswith(
        "health node1\nmove_started node1\nmove_done node1\nhost_empty node1\n"))
    assert "CPU1 Temp is 97 C" in site.lifeboat("why", "node1").stdout

    node1.bmc.set_reading("CPU1 Temp", 40)
    site.controller.kill()
    site.start_controller()
    site.wait_until_ready(guest)
    time.sleep(1.5)
    assert health(site, node1) == "failing"
    assert "it is failing" in site.lifeboat("migrate", "guest1", "node1", check=False).stderr
    assert site.lifeboat("status", check=False).returncode == 4

    site.lifeboat("resume", "node1")
    site.wait_until_ready(guest)
    assert "Moved guest1 from spare1 to node1" in site.lifeboat("migrate", "guest1", "node1").stdout


def test_advise_mode_decides_and_moves_nothing(site, trio):
    node1, _, _, guest = trio('mode = "advise";')
    overheat(site, node1)
    time.sleep(2.5)
    assert site.events("move_withheld") == [
        "would move guest1 from node1 to spare1, but the mode is advise"]
    assert node1.state_of(guest) == "running" and site.moves() == []


def test_a_pause_outlasts_a_restart(site, trio):
    node1, _, spare, guest = trio()
    site.lifeboat("pause", "-m", "firmware day")
    site.controller.kill()
    site.start_controller()
    overheat(site, node1)
    until("the move to be withheld", lambda: site.events("move_withheld"))
    assert site.moves() == []
    assert "firmware day" in site.lifeboat("status", check=False).stdout
    site.lifeboat("resume")
    await_arrival(spare, guest)


def test_a_drain_moves_what_it_can_and_says_why_not_the_rest(site, trio):
    node1, node2, spare, guest = trio('exclude_guests = ["login*"];')
    disk = site.folder / "local.img"
    disk.touch()
    stuck = {
        "it has a device": node1.create_guest("gpu", obstacle="it has a device"),
        "exclude_guests": node1.create_guest("login1"),
        "no bridge ib0": node1.create_guest("fabric", bridges=["ib0"]),
        "the guest needs 20000": node1.create_guest("huge", memory_mib=20000),
        "share_cores is off": node1.create_guest("wide", vcpus=9),
        "local.img is local": node1.create_guest("rooted", disk=str(disk), writable=True),
        "it is paused": node1.create_guest("asleep", state="paused"),
    }
    site.wait_until_ready(*stuck.values())

    drain = site.lifeboat("drain", "node1", "-m", "new DIMM", check=False)
    assert drain.returncode == 1 and "node1 is NOT empty" in drain.stdout
    assert spare.state_of(guest) == "running"
    plan = {each["guest"]: each["reason"] for each in site.ask("why", "node1")["plan"]}
    for reason, left in stuck.items():
        assert reason in plan[left.name] and reason in drain.stdout
    assert "  not node2, spare1: it has no bridge ib0\n" in drain.stdout.replace(
        "spare1, node2", "node2, spare1")
    assert len(site.moves()) == 1

    site.controller.kill()
    site.start_controller()
    assert site.host_view(node1)["hold"]["note"] == "new DIMM"
    site.wait_until_ready()
    assert "node2 is empty" in site.lifeboat("drain", "node2").stdout
    assert "it is held by admin" in site.lifeboat("migrate", "guest1", "node2", check=False).stderr


@pytest.mark.parametrize("broken", ["restore", "unpause"])
def test_a_failed_move_is_retried_elsewhere(site, trio, broken):
    node1, node2, spare, guest = trio()
    spare.set_hardware(broken=[broken])
    overheat(site, node1)
    await_arrival(node2, guest)
    assert node2.memory_of(guest) == guest.memory
    [failure] = site.events("move_failed")
    assert f"on spare1, the stand-in cannot {broken}" in failure
    until("the spare to clean up", lambda: spare.state_of(guest) is None)


def test_a_target_that_dies_before_it_is_called_is_passed_over(site, trio):
    node1, node2, spare, guest = trio()
    spare.daemon.process.send_signal(signal.SIGSTOP)
    site.lifeboat("drain", "--no-wait", "node1")
    until("the move to be planned", site.moves)
    spare.daemon.kill()
    await_arrival(node2, guest)


def test_disks_are_compared_before_any_memory_is_copied(site):
    site.start_controller()
    # Each daemon resolves this path for itself, as two hosts would.
    own_disk = "/proc/self/cwd/root.img"
    hosts = []
    for name, content in (("node1", "ours"), ("node2", "another"), ("node3", None),
                          ("node4", "ours")):
        hosts.append(site.add_host(name))
        if content:
            (hosts[-1].folder / "root.img").write_text(content)
    guest = hosts[0].create_guest("guest1", disk=own_disk, writable=False)
    site.wait_until_ready(guest)

    assert "is not the guest's disk" in site.ask("migrate", "guest1", "node2")["reason"]
    assert "cannot find the disk" in site.ask("migrate", "guest1", "node3")["reason"]
    assert [move["copied_mib"] for move in site.moves()] == [0, 0]
    assert all("receiving" not in host.daemon.log.read_text() for host in hosts)
    assert site.ask("migrate", "guest1", "node4")["outcome"] == "moved"


def test_arrivals_in_flight_count_against_memory_and_cores(site):
    site.configure("limits = { moves_per_source = 9; moves_per_target = 9; };")
    site.start_controller()
    source, spare = site.add_host("node1"), site.add_host("spare1", memory_mib=2500, cpus=4)
    guests = [source.create_guest(f"guest{n}", pinned_cpus=[2 * n, 2 * n + 1]) for n in range(3)]
    site.wait_until_ready(*guests)

    drain = site.lifeboat("drain", "node1", check=False)
    assert "guest2 cannot leave" in drain.stdout and "452 MiB free" in drain.stdout
    assert [move["outcome"] for move in site.moves()] == ["moved", "moved"]
    assert [spare.domain(guest)["pinned_cpus"] for guest in guests[:2]] == [[0, 1], [2, 3]]


def test_a_hot_room_causes_no_storm(site, add_server):
    site.configure("limits = { hosts_emptied_hourly = 1; };")
    site.start_controller()
    hot = [add_server(f"node{n}") for n in range(3)]
    site.add_host("spare1", cpus=64)
    site.wait_until_ready(*(host.create_guest(f"guest-of-{host}") for host in hot))
    overheat(site, *hot)
    until("the others to be withheld", lambda: len(site.events("move_withheld")) == 2)
    assert len(site.moves()) == 1


def test_no_move_starts_before_it_is_stored(site, trio):
    node1, _, spare, guest = trio()
    database = sqlite3.connect(site.folder / "state" / "state.db")
    database.execute("BEGIN EXCLUSIVE")
    refused = site.lifeboat("drain", "node1", check=False)
    assert "a restart would forget it" in refused.stderr
    assert "locked" in site.ask("status")["storage_fault"]
    assert node1.open_moves() == spare.open_moves() == []

    database.close()
    await_arrival(spare, guest)
    site.controller.kill()
    site.start_controller()
    assert site.host_view(node1)["hold"]


def test_following_events_shows_each_once(site):
    site.start_controller()
    site.lifeboat("pause")
    with subprocess.Popen([site.programs / "lifeboat", "events", "--follow", "--json"],
                          stdout=subprocess.PIPE, env=site.environment) as follower:
        first = json.loads(follower.stdout.readline())
        site.lifeboat("resume")
        second = json.loads(follower.stdout.readline())
        follower.kill()
    assert [first["text"], second["text"]] == ["admin paused Lifeboat", "admin resumed Lifeboat"]


def test_a_wrong_reload_keeps_the_old_settings(site, trio):
    node1, *_ = trio('pool = "old";')
    site.configure('pool = "new";\nthresholds = ({ kind = "fan"; warn_belov = 3; });')
    site.controller.process.send_signal(signal.SIGHUP)
    [complaint] = until("the complaint", lambda: site.events("settings"))
    assert "controller.cfg:9: unknown key 'warn_belov'" in complaint
    assert site.host_view(node1)["pool"] == "old"
    assert "warn_belov" in site.ask("status")["reload_problem"]

    site.configure('pool = "new";')
    site.controller.process.send_signal(signal.SIGHUP)
    until("the new pool", lambda: site.host_view(node1)["pool"] == "new")
    assert site.ask("status")["ok"]


def test_a_reload_that_fails_many_hosts_waits_for_confirmation(site, trio):
    node1, node2, spare, guest = trio()
    site.configure(groups="""{ hosts = "node[1-2]";
                               thresholds = ({ name = "cpu? temp"; critical_above = 50.0; }); }""")
    site.controller.process.send_signal(signal.SIGHUP)
    [complaint] = until("the complaint", lambda: site.events("settings"))
    assert "would make 2 hosts failing" in complaint
    assert site.lifeboat("reload", check=False).returncode == 1
    assert health(site, node1) == "healthy"

    site.lifeboat("reload", "--confirm")
    assert [health(site, host) for host in (node1, node2, spare)] == ["failing"] * 2 + ["healthy"]
    await_arrival(spare, guest)


def test_names_stay_text(site):
    name = "-g'1\"; $(touch pwned) \x1b[2J\n../é"
    record = site.folder / "notifications"
    site.configure(f'notify = {{ command = "tee -a {record}"; }};')
    site.start_controller()
    source, target = site.add_host("node1"), site.add_host("node2")
    guest = source.create_guest(name)
    site.wait_until_ready(guest)

    assert site.ask("migrate", "--", name)["guest"] == name
    assert target.domain(guest)["name"] == name
    until("the notification", lambda: "moved -g'1\"; $(touch pwned)" in record.read_text())
    for command in ("guests", "moves", "events"):
        assert "\x1b" not in site.lifeboat(command).stdout
    assert not list(site.folder.rglob("pwned"))


def test_a_stuck_notification_command_delays_no_move(site, trio):
    node1, _, spare, guest = trio('notify = { command = "sleep 600"; timeout = 0.2; };')
    overheat(site, node1)
    await_arrival(spare, guest)
    until("the complaint", lambda: "killed after 0.2 s" in site.controller.log.read_text())
