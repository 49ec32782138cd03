"""Stages, caps and the attaching of devices on real Xen, whole and broken."""

import pytest

from guests import await_quiet, remove_all
from lab import health
from lab.host import GUEST_CPU
from lab.waiting import wait_for
from scene import PATIENCE, Scene

SETTINGS = """\
groups = ( { hosts = "node[2-3]"; pool = "pair"; spare = true; } );
retry_after = 1;
limits = { moves_per_guest_hourly = 100; hosts_emptied_hourly = 100; };
"""
SLOWLY = "--bandwidth 40"

xl_only = pytest.mark.parametrize("scene", ["xl"], indirect=True)


@pytest.fixture(scope="module", params=["xl", "libvirt"])
def scene(deployment, request):
    deployment.controller_host.write("/etc/lifeboat/controller.cfg", SETTINGS)
    deployment.lifeboat("reload")
    for host in deployment.hosts:
        host.pin_dom0()
    yield Scene(deployment, request.param, GUEST_CPU)
    remove_all(deployment)


# ---- Stages ----

@pytest.fixture
def staged(scene):
    """Once the move has ended, no stage follows it."""
    host, before = scene.source, scene.last_move().get("id")
    scene.guest.run("dd if=/dev/urandom of=/tmp/noise bs=1M count=8")
    scene.deployment.wait_until_ready(guests=1)
    health.slow_a_fan(host)
    wait_for("a stage", lambda: (move := scene.last_move()).get("id") != before and move["staged"],
             PATIENCE, pause=1)
    assert scene.states() == ("running", "paused")
    yield scene
    health.repair(scene.deployment, host)
    scene.deployment.lifeboat("resume", check=False)


def test_a_stage_is_finished_with_what_the_guest_wrote_meanwhile(staged):
    copied = staged.last_move()["copied_mib"]
    checksum = staged.guest.run("""dd if=/dev/zero of=/tmp/noise bs=1M count=2 conv=notrunc
        dd if=/dev/urandom of=/tmp/noise bs=1M count=2 seek=4 conv=notrunc
        md5sum /tmp/noise""").stdout
    health.overheat(staged.source)
    staged.check_end(moved=True)
    assert staged.guest.run("md5sum /tmp/noise").stdout == checksum
    assert 4 <= staged.last_move()["copied_mib"] - copied < copied / 2


def check_let_go(scene, reason, survived=True):
    scene.check_end(moved=False, survived=survived, otherwise="let go")
    assert reason in scene.last_move()["reason"]


def test_a_stage_is_let_go_when_its_host_recovers(staged):
    suspensions = staged.guest.run("dmesg | grep -c suspending", check=False).stdout
    health.repair(staged.deployment, staged.source)
    check_let_go(staged, "")
    assert staged.guest.run("dmesg | grep -c suspending", check=False).stdout == suspensions


@pytest.mark.parametrize("victim", ["source", "target"])
def test_lifeboat_is_killed_during_a_stage(staged, victim):
    staged.deployment.lifeboat("pause")
    staged.kill_lifeboat(getattr(staged, victim))
    check_let_go(staged, "")


def test_the_link_is_cut_during_a_stage(staged):
    staged.deployment.lifeboat("pause")
    staged.target.migration_link.cut()
    try:
        check_let_go(staged, "link")
    finally:
        staged.target.migration_link.mend()


def test_a_reboot_voids_a_stage(staged):
    staged.deployment.lifeboat("pause")
    staged.guest.reboot()
    check_let_go(staged, "rebooted", survived=False)
    staged.plant_secret()


@xl_only
def test_a_new_device_voids_a_stage(staged):
    staged.deployment.lifeboat("pause")
    staged.source.run("xl network-attach guest1 bridge=xenbr0")
    check_let_go(staged, "devices")
    staged.source.run("xl network-detach guest1 1")


@xl_only
def test_another_save_voids_a_stage_and_is_not_harmed(staged):
    staged.deployment.lifeboat("pause")
    staged.source.run("xl save guest1 /var/tmp/saved", timeout=PATIENCE)
    await_quiet(staged.deployment)
    staged.source.run("xl restore /var/tmp/saved >/dev/null 2>&1", timeout=PATIENCE)
    check_let_go(staged, "")


# ---- Caps ----

@pytest.fixture
def capped(scene):
    scene.keep_rewriting()
    scene.freeze_at("source", "sending capped", SLOWLY)
    assert 0 < cap_on(scene.source) < 100
    yield scene
    scene.guest.run("rm /tmp/noise")


def cap_on(host):
    return int(host.run("xl sched-credit2 -d guest1").stdout.split()[-1])


def test_a_capped_guest_arrives_whole_and_without_its_cap(capped):
    capped.thaw()
    capped.check_end(moved=True)
    assert cap_on(capped.source) == 0
    capped.guest.run("cmp /tmp/noise /tmp/churn")


@pytest.mark.parametrize("blow", ["source", "target", "cancel"])
def test_a_cap_is_undone_whatever_ends_the_move(capped, blow):
    if blow == "cancel":
        capped.deployment.lifeboat("cancel --no-wait guest1")
        capped.deployment.wait_until_ready(guests=1)
    else:
        capped.kill_lifeboat(getattr(capped, blow))
    capped.thaw()
    capped.check_end(moved=False, otherwise="cancelled" if blow == "cancel" else "failed")
    assert cap_on(capped.source) == 0


# ---- Devices ----

def move(scene):
    scene.deployment.wait_until_ready(guests=1)
    return scene.deployment.lifeboat(f"migrate guest1 {scene.target.name}", check=False)


def test_no_script_runs_in_the_pause_and_the_guest_keeps_their_names(scene):
    """Every packaged script begins by opening their log."""
    log = "/var/log/xen/xen-hotplug.log"
    scene.target.run(f"rm -f {log}")
    move(scene)
    scene.check_end(moved=True)
    assert scene.source.run(f"test -e {log}", check=False).status == 1
    scripts = scene.source.run("xenstore-ls -f /local/domain/0/backend | grep /script").stdout
    assert "/etc/xen/scripts/block" in scripts and "/etc/xen/scripts/vif-bridge" in scripts
    scene.guest.reboot()
    scene.plant_secret()
    assert scene.source.run(f"test -e {log}", check=False).status == 0


def test_a_hook_of_the_site_still_runs(scene):
    hook = "/etc/xen/scripts/vif-post.d/site.hook"
    scene.target.run(f"mkdir -p $(dirname {hook})")
    scene.target.write(hook, 'echo "$command" >>/tmp/hooked\n', mode=0o755)
    move(scene)
    scene.check_end(moved=True)
    assert "online" in scene.source.run(f"cat /tmp/hooked; rm /tmp/hooked {hook}").stdout


def test_a_disk_that_another_guest_has_is_not_attached(scene):
    scene.freeze_at("source", "sending")
    other = scene.target.create_guest(2, mpi=False, autostart=False)
    scene.target.run(f"xl block-attach {other.name} vdev=xvda,target={scene.guest.disk_on_hosts}")
    scene.thaw()
    scene.check_end(moved=False)
    assert "is in use by domain" in scene.last_move()["reason"]
    scene.target.run(f"xl destroy {other.name}; rm /etc/xen/{other.name}.cfg")
