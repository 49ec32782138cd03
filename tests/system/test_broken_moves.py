"""Breaks a move at each of its steps, in each way, and then reboots both hosts.

Throughout, the stand-in hypervisor reports any guest that runs twice or is destroyed running.
"""

import os
import random
import signal
import time
from contextlib import suppress

import pytest

from standin import until

# In the order in which a move passes them.
POINTS = [
    ("source", "after copying"),
    ("target", "after receiving"),
    ("source", "sending"),
    ("source", "sending suspended"),
    ("target", "before complete"),
    ("target", "after complete"),
    ("source", "before released"),
    ("source", "after released"),
    ("target", "after starting"),
    ("target", "before started"),
    ("target", "before arrived"),
    ("source", "before moved"),
]
KEY_POINTS = [POINTS[i] for i in (3, 6, 7, 9)]


def is_past(point, name):
    names = [each for _, each in POINTS]
    return names.index(point) >= names.index(name)


class Scene:
    """One guest on its way between two hosts, frozen at a point."""

    def __init__(self, site, end, point):
        self.site = site
        site.configure("retry_after = 3600;")
        site.start_controller()
        self.source, self.target = site.add_host("source"), site.add_host("target")
        self.guest = self.source.create_guest("guest")
        site.wait_until_ready(self.guest)
        getattr(self, end).stop_at(point)
        site.lifeboat("migrate", "--no-wait", "guest", "target")
        self.frozen = getattr(self, end).stopped_worker()

    def thaw(self):
        with suppress(ProcessLookupError):
            os.kill(self.frozen, signal.SIGCONT)

    def states(self):
        return self.source.state_of(self.guest), self.target.state_of(self.guest)

    def await_one_running_copy(self):
        until("one running copy", lambda: self.states() in (("running", None), (None, "running")))
        return self.source if self.states()[0] else self.target

    def await_end(self):
        """Returns the host that keeps the guest, having checked that the other has none of it."""
        until("both hosts to forget the move",
              lambda: not self.source.open_moves() and not self.target.open_moves())
        keeper = self.await_one_running_copy()
        other = self.target if keeper is self.source else self.source
        assert keeper.defines(self.guest) and keeper.autostarts(self.guest)
        assert not other.defines(self.guest) and not other.autostarts(self.guest)
        [move] = self.site.moves()
        assert move["outcome"] == ("moved" if keeper is self.target else "failed")
        assert keeper is self.target or move["reason"]
        return keeper

    def check_end(self, survives=True):
        keeper = self.await_end()
        assert (keeper.memory_of(self.guest) == self.guest.memory) == survives
        for host in (self.source, self.target):
            host.power_off()
        for host in (self.source, self.target):
            host.power_on()
        self.site.wait_until_ready(self.guest)
        assert self.await_one_running_copy() is keeper
        return keeper


@pytest.mark.parametrize("end, point", POINTS)
@pytest.mark.parametrize("victim", ["source", "target"])
def test_lifeboat_is_killed_on_one_host(site, victim, end, point):
    scene = Scene(site, end, point)
    getattr(scene, victim).kill_lifeboat()
    scene.thaw()
    getattr(scene, victim).daemon.start()
    keeper = scene.check_end()
    assert keeper is scene.target or not is_past(point, "after released")


@pytest.mark.parametrize("end, point", POINTS)
def test_the_link_is_cut_and_the_controller_carries_the_word(site, end, point):
    scene = Scene(site, end, point)
    scene.target.cable.cut()
    scene.thaw()
    keeper = scene.check_end()
    assert keeper is scene.target or not is_past(point, "before released")


@pytest.mark.parametrize("end, point", KEY_POINTS)
def test_a_move_needs_no_controller_and_no_daemon(site, end, point):
    scene = Scene(site, end, point)
    for daemon in (site.controller, scene.source.daemon, scene.target.daemon):
        daemon.kill()
    scene.thaw()
    assert scene.await_one_running_copy() is scene.target
    site.start_controller()
    scene.source.daemon.start()
    scene.target.daemon.start()
    scene.check_end()


@pytest.mark.parametrize("end, point", POINTS)
def test_the_source_loses_power(site, end, point):
    scene = Scene(site, end, point)
    scene.source.power_off()
    scene.thaw()
    scene.source.power_on()
    whole_copy_arrived = is_past(point, "before complete")
    keeper = scene.check_end(survives=whole_copy_arrived)
    assert (keeper is scene.target) == whole_copy_arrived


@pytest.mark.parametrize("end, point", POINTS[:7])
def test_the_target_loses_power_before_go(site, end, point):
    scene = Scene(site, end, point)
    scene.target.power_off()
    scene.thaw()
    scene.target.power_on()
    assert scene.check_end() is scene.source


@pytest.mark.parametrize("end, point", POINTS[-2:])
def test_the_target_loses_power_after_it_has_run_the_guest(site, end, point):
    scene = Scene(site, end, point)
    scene.target.power_off()
    scene.thaw()
    scene.target.power_on()
    assert scene.check_end(survives=False) is scene.target


def test_with_no_word_either_way_the_guest_stays_paused(site):
    scene = Scene(site, "source", "before released")
    site.controller.kill()
    scene.target.cable.cut()
    scene.thaw()
    time.sleep(3)
    assert scene.states() == ("suspended", "paused")

    scene.target.cable.mend()
    assert scene.await_one_running_copy() is scene.target
    site.start_controller()
    scene.check_end()


def test_a_delayed_go_starts_nothing_early_and_calls_the_admin(site):
    scene = Scene(site, "source", "before released")
    until("the admin to be called", lambda: site.events("move_in_doubt"))
    assert scene.states() == ("suspended", "paused")
    assert site.lifeboat("status", check=False).returncode == 4
    refused = site.lifeboat("settle", "guest", "target", "--other-host-is-off", check=False)
    assert "source is up" in refused.stderr
    scene.thaw()
    assert scene.check_end() is scene.target


def test_an_admin_starts_the_whole_copy_of_a_dead_source(site):
    scene = Scene(site, "source", "before released")
    scene.source.power_off()
    until("silence", lambda: site.host_view(scene.source)["liveness"] != "up")
    until("the copy to be known", lambda: site.moves()[0]["target_phase"] == "complete")
    assert site.lifeboat("settle", "guest", "target", check=False).returncode == 2
    assert scene.states() == (None, "paused")

    site.lifeboat("settle", "guest", "target", "--other-host-is-off")
    assert scene.states() == (None, "running")
    scene.source.power_on()
    assert scene.check_end() is scene.target


@pytest.mark.parametrize("target_returns_first", [False, True])
def test_only_an_admin_resumes_a_guest_that_may_have_run_on_a_dead_target(site,
                                                                          target_returns_first):
    scene = Scene(site, "target", "after starting")
    scene.target.power_off()
    if target_returns_first:
        scene.target.power_on()
        until("the loss to be known", lambda: site.moves()[0]["target_phase"] == "lost")
    time.sleep(2)
    assert scene.states() == ("suspended", None)

    site.lifeboat("settle", "guest", "source", "--other-host-is-off")
    if not target_returns_first:
        scene.target.power_on()
    assert scene.check_end() is scene.source


@pytest.mark.parametrize("end, point", [("source", "before released"),
                                        ("target", "before complete")])
def test_a_full_disk_does_not_keep_the_guest_suspended(site, end, point):
    scene = Scene(site, end, point)
    full = getattr(scene, end).state / "disk-is-full"
    full.touch()
    scene.thaw()
    until("the guest to resume", lambda: scene.states()[0] == "running")
    full.unlink()
    assert scene.check_end() is scene.source


@pytest.mark.parametrize("seed", range(int(os.environ.get("LIFEBOAT_CAMPAIGN", 2))))
def test_random_blows_never_lose_or_double_the_guest(site, seed):
    chance = random.Random(seed)
    scene = Scene(site, *chance.choice(POINTS))
    blows = [scene.thaw, scene.target.cable.cut, scene.target.cable.mend, site.controller.kill,
             scene.source.kill_lifeboat, scene.target.kill_lifeboat]
    for _ in range(6):
        chance.choice(blows)()
        time.sleep(chance.uniform(0, 0.3))
        for daemon in (site.controller, scene.source.daemon, scene.target.daemon):
            if not daemon.process and chance.random() < 0.6:
                daemon.start()

    scene.thaw()
    scene.target.cable.mend()
    for daemon in (site.controller, scene.source.daemon, scene.target.daemon):
        if not daemon.process:
            daemon.start()
    site.wait_for_controller()
    scene.check_end()
