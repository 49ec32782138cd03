"""Breaks moves on real Xen, in each phase and in each way, and then reboots both hosts.

One guest serves every case of a toolstack.
"""

import threading
import time
from contextlib import suppress

import pytest

from guests import remove_all, state_on
from lab.node import CommandError
from lab.waiting import wait_for
from scene import PATIENCE, Scene


@pytest.fixture(scope="module", params=["libvirt", "xl"])
def stage(deployment, request):
    yield Scene(deployment, request.param)
    remove_all(deployment)


@pytest.fixture
def scene(stage):
    """Watches for two running copies during the test, and reboots both hosts after it."""
    hosts = stage.source, stage.target
    doubles = []
    done = threading.Event()

    def watch():
        while not done.wait(2):
            with suppress(OSError, CommandError):
                # Looking at the first again rules out a handover between the two looks.
                seen = [state_on(host, stage.guest) for host in (*hosts, hosts[0])]
                doubles.extend([seen] * (seen == ["running"] * 3))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield stage
    done.set()
    watcher.join()
    assert doubles == []
    stage.reboot_both_hosts()


@pytest.mark.parametrize("victim, end, point, moved", [
    ("source", "source", "sending", False),
    ("target", "source", "sending", False),
    ("source", "target", "before complete", False),
    ("target", "target", "before complete", False),
    ("source", "source", "after released", True),
    ("target", "target", "after starting", True),
])
def test_lifeboat_is_killed_on_one_host(scene, victim, end, point, moved):
    scene.freeze_at(end, point)
    scene.kill_lifeboat(getattr(scene, victim))
    if victim == "source" and not moved:
        wait_for("the guest to run", lambda: scene.states()[0] == "running", PATIENCE, pause=1)
    scene.thaw()
    scene.check_end(moved)


libvirt_only = pytest.mark.parametrize("stage", ["libvirt"], indirect=True)


@libvirt_only
def test_a_killed_worker_leaves_no_job_in_libvirtd(scene):
    scene.freeze_at("source", "begun")
    scene.kill_lifeboat(scene.source)
    scene.check_end(moved=False)
    assert "None" in scene.source.run("virsh domjobinfo guest1").stdout
    scene.guest.reboot()


@libvirt_only
@pytest.mark.parametrize("victim", ["source", "target"])
def test_libvirtd_dies_while_the_guest_is_suspended(scene, victim):
    host = getattr(scene, victim)
    scene.freeze_at("source", "before released")
    host.run("kill -KILL $(pgrep -x libvirtd)")
    if victim == "source":
        scene.target.run("xl destroy guest1")
    scene.thaw()
    scene.await_states("running", None)
    host.run("libvirtd --daemon >/dev/null 2>&1")
    scene.check_end(moved=False)
    scene.guest.reboot()


@pytest.mark.parametrize("point, moved", [("sending", False), ("before released", True)])
def test_the_link_is_cut(scene, point, moved):
    scene.freeze_at("source", point)
    link = scene.target.migration_link
    link.cut()
    try:
        scene.thaw()
        scene.check_end(moved)
    finally:
        link.mend()


def test_a_send_that_fails_after_suspending_leaves_an_ordinary_running_guest(scene):
    # Busy enough that its last pass cannot hide in socket buffers.
    scene.keep_rewriting()
    scene.freeze_at("source", "sending suspended")
    assert scene.states()[0] == "shutdown"
    scene.kill_lifeboat(scene.target)
    scene.thaw()
    scene.check_end(moved=False)
    assert "link" in scene.last_move()["reason"]
    if scene.toolstack == "libvirt":
        assert scene.source.run("virsh domstate guest1").stdout.strip() == "running"
    scene.guest.reboot()


def test_with_the_controller_dead_and_go_cut_off_the_guest_waits_and_then_moves(scene):
    controller = scene.deployment.controller_host, "lifeboat-controller"
    scene.freeze_at("source", "before released")
    scene.deployment.kill(*controller)
    link = scene.target.migration_link
    link.cut()
    try:
        scene.thaw()
        time.sleep(25)
        assert scene.states() == ("shutdown", "paused")
        link.mend()
        scene.await_states(None, "running")
    finally:
        link.mend()
        scene.deployment.start(*controller)
    scene.check_end(moved=True)


@pytest.mark.parametrize("victim, end, point, moved, survived", [
    ("source", "source", "sending", False, False),
    ("source", "source", "before released", True, True),
    ("source", "source", "before moved", True, True),
    ("target", "source", "sending", False, True),
    ("target", "source", "before released", False, True),
    ("target", "target", "before arrived", True, False),
])
def test_a_host_loses_power(scene, victim, end, point, moved, survived):
    scene.freeze_at(end, point)
    host = getattr(scene, victim)
    host.power_off()
    if victim != end:
        scene.thaw()
    host.power_on()
    scene.check_end(moved, survived)
