"""A suspect host's guests are copied ahead of time, and moves are limited and called off."""

import time

import pytest

from standin import until

COOL, WARM, HOT = 55, 88, 97


class Scene:
    """A server with a guest, and a spare."""

    def __init__(self, site, add_server, settings, **spare_hardware):
        site.configure(settings)
        site.start_controller()
        self.site = site
        self.node, self.spare = add_server("node1"), site.add_host("spare1", **spare_hardware)
        self.guest = self.node.create_guest("guest1")
        site.wait_until_ready(self.guest)

    def heat(self, degrees):
        self.node.bmc.set_reading("CPU1 Temp", degrees)

    def stage(self, count=1):
        self.heat(WARM)
        until("the stage", lambda: sum(move["staged"] for move in self.site.moves()) == count)

    def outcomes(self):
        return [move["outcome"] for move in self.site.moves()]

    def await_outcomes(self, *outcomes):
        until(f"the outcomes {outcomes}", lambda: self.outcomes() == list(outcomes))

    def assert_guest_is_on(self, host):
        until("the other copy to go", lambda: [
            each for each in self.site.hosts if each.state_of(self.guest)] == [host])
        assert host.state_of(self.guest) == "running"
        assert host.memory_of(self.guest) == self.guest.memory
        until("its autostart", lambda: host.autostarts(self.guest))


@pytest.fixture
def start(site, add_server):
    return lambda settings="", **hardware: Scene(site, add_server, settings, **hardware)


def test_a_stage_outlasts_a_restart_and_is_finished_on_failing(site, start):
    scene = start()
    scene.stage()
    assert scene.node.state_of(scene.guest) == "running"
    assert "guest1 is staged on spare1" in site.lifeboat("why", "node1").stdout
    assert "staged; about" in site.lifeboat("status", check=False).stdout
    assert not site.host_view(scene.node)["awaits_resume"]

    site.controller.kill()
    site.start_controller()
    site.wait_until_ready(scene.guest)
    staged_bytes = len(scene.spare.cable.traffic)
    scene.heat(HOT)
    scene.await_outcomes("moved")
    scene.assert_guest_is_on(scene.spare)
    assert len(scene.spare.cable.traffic) - staged_bytes < len(scene.guest.memory)
    assert site.host_view(scene.node)["awaits_resume"]
    [move] = site.moves()
    assert (move["intent"], move["staged"], move["percent"]) == ("finish", False, 100)


def test_a_host_that_recovers_keeps_its_guest_at_no_cost(site, start):
    scene = start()
    scene.stage()
    scene.heat(COOL)
    scene.await_outcomes("let go")
    scene.assert_guest_is_on(scene.node)
    assert site.events("stage_let_go") == [
        "let go of the stage of guest1 on spare1: its host has recovered"]
    assert site.events("move_failed") == [] and site.ask("status")["ok"]

    scene.heat(HOT)
    scene.await_outcomes("let go", "moved")


def test_a_stage_that_expires_is_not_begun_again(site, start):
    scene = start("stage_time = 2; retry_after = 1;")
    scene.heat(WARM)
    scene.await_outcomes("let go")
    time.sleep(2.5)
    assert scene.outcomes() == ["let go"]
    assert "staged for stage_time already" in site.lifeboat("why", "node1").stdout


def test_a_void_stage_is_begun_again_after_a_while(site, start):
    scene = start("retry_after = 2;")
    scene.stage()
    scene.node.change_domain(scene.guest, bridges=[])
    scene.await_outcomes("let go", "under way")
    first, second = site.moves()
    assert "devices were changed" in first["reason"]
    assert second["started"] >= first["started"] + first["seconds"] + 2


def test_a_drain_finishes_every_stage(site, start):
    scene = start(memory_mib=2100)
    site.wait_until_ready(scene.node.create_guest("guest2"))
    scene.stage(2)
    assert "node1 is empty" in site.lifeboat("drain", "node1").stdout
    assert [(move["cause"], move["outcome"]) for move in site.moves()] == [("drain", "moved")] * 2


def test_an_admin_may_send_a_staged_guest_elsewhere(site, start):
    scene = start()
    other = site.add_host("node2")
    site.wait_until_ready()
    scene.stage()
    site.lifeboat("migrate", "guest1", "node2")
    assert scene.outcomes() == ["let go", "moved"]
    scene.assert_guest_is_on(other)


def test_a_real_move_takes_the_room_of_a_stage(site, start):
    scene = start(memory_mib=1500)
    site.wait_until_ready(site.add_host("node2", memory_mib=1024).create_guest("guest2"))
    scene.stage()
    assert "node2 is empty" in site.lifeboat("drain", "node2").stdout
    assert scene.outcomes() == ["let go", "moved"]
    scene.assert_guest_is_on(scene.node)


def test_a_cancelled_rescue_waits_for_an_admin(site, start):
    scene = start("bandwidth = 2;")
    scene.heat(HOT)
    until("progress", lambda: any(move["percent"] > 0 for move in site.moves()))
    until("its rate", lambda: " Mbit/s, about " in site.lifeboat("moves").stdout)
    assert "guest1 stays on node1" in site.lifeboat("cancel", "guest1").stdout
    scene.assert_guest_is_on(scene.node)
    until("the warning", lambda: "cancelled its move" in "".join(site.events("guest_stuck")))
    assert scene.outcomes() == ["cancelled"]
    assert "no move of 'guest1'" in site.lifeboat("cancel", "guest1", check=False).stderr

    assert site.ask("migrate", "--bandwidth", "0", "guest1")["bandwidth"] is None
    scene.assert_guest_is_on(scene.spare)


def test_a_long_stop_takes_force_or_a_dying_host(site, start):
    scene = start()
    stiff = [scene.node.create_guest(f"pv{n}", must_stop=True, memory_mib=3000) for n in (1, 2)]
    site.wait_until_ready(*stiff)
    assert "longest_pause is 15 s" in site.lifeboat("migrate", "pv1", check=False).stderr
    assert site.ask("migrate", "--force", "pv1")["method"] == "stop_and_copy"
    scene.heat(HOT)
    scene.await_outcomes("moved", "moved", "moved")
    assert scene.spare.memory_of(stiff[1]) == stiff[1].memory


def test_a_guest_that_does_not_run_after_its_move_is_reported(site, start):
    start(broken=["see it run"])
    site.lifeboat("migrate", "guest1")
    [event] = until("the alarm", lambda: site.events("guest_unwell"))
    assert event.startswith("guest1 has moved to spare1, but does not seem to run")
    assert "cannot see it run" in site.lifeboat("moves").stdout
