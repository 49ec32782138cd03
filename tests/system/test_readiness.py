"""What `lifeboat readiness` promises, against what then happens."""

import pytest

from standin import until


def readiness(site, host):
    [view] = site.ask("readiness", host.name)["hosts"]
    return view


def test_each_host_is_judged_as_if_it_alone_failed(site):
    site.start_controller()
    hosts = [site.add_host(f"node{n}", memory_mib=1100) for n in (1, 2)]
    site.add_host("spare1", memory_mib=1100)
    site.wait_until_ready(*(host.create_guest(f"guest-of-{host}") for host in hosts))
    assert site.lifeboat("readiness").stdout.count("spare1") == 3
    [guest] = readiness(site, hosts[1])["guests"]
    assert (guest["target"], guest["measured"], guest["obstacle"]) == ("spare1", False, None)

    site.wait_until_ready(hosts[0].create_guest("gpu", obstacle="it has a device", memory_mib=1))
    blocked = site.lifeboat("readiness", check=False)
    assert blocked.returncode == 4 and "gpu: it has a device" in blocked.stdout
    assert site.lifeboat("readiness", "node2").returncode == 0
    assert site.lifeboat("readiness", "node9", check=False).returncode == 1

    hosts[1].daemon.stop()
    until("its silence", lambda: readiness(site, hosts[1])["obstacle"] == "it is silent")
    assert site.lifeboat("readiness", "node2", check=False).returncode == 4
    assert site.moves() == []


def test_one_move_tells_the_next_at_another_limit_and_after_a_restart(site):
    site.configure("bandwidth = 12;")
    site.start_controller()
    source, target = site.add_host("node1"), site.add_host("node2")
    guest = source.create_guest("guest1")
    site.wait_until_ready(guest)
    for wrong in ("-1", "0.01", "inf"):
        refusal = site.lifeboat("migrate", "--bandwidth", wrong, "guest1", check=False)
        assert "is in Mbit/s" in refusal.stderr
    site.lifeboat("migrate", "--bandwidth", "100", "guest1")
    until("the move to be over", lambda: not source.open_moves() and not target.open_moves())

    site.controller.stop()
    site.start_controller()
    site.wait_until_ready(guest)
    promise = readiness(site, target)
    assert promise["measured"]
    move = site.ask("migrate", "guest1")
    assert move["estimated_seconds"] == promise["seconds"]
    assert promise["seconds"] == pytest.approx(move["seconds"], rel=0.25)
    assert move["rate"] == pytest.approx(12, rel=0.25)
