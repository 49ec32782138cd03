"""A moved guest is an ordinary guest of its toolstack, and one that cannot move says why."""

import pytest

from guests import autostarts_on, await_quiet, definition_on, remove_all, state_on
from lab.waiting import wait_for


@pytest.fixture(autouse=True)
def empty_hosts(deployment):
    yield
    remove_all(deployment)


def pinning(host, guest):
    return host.run(f"xl vcpu-list {guest.name}").stdout.splitlines()[1].split()[6]


@pytest.mark.parametrize("toolstack", ["xl", "libvirt"])
def test_a_moved_guest_is_at_home(deployment, toolstack):
    _, source, target = deployment.hosts
    target.create_guest(2, "xl", cpus="1", mpi=False, wait=False)
    guest = source.create_guest(1, toolstack, disk=True, cpus="1", mpi=False)
    guest.run("echo before the move | dd of=/dev/xvda conv=fsync")
    boot = guest.boot_id()
    deployment.wait_until_ready(guests=2)

    deployment.lifeboat("migrate guest1 node3")
    await_quiet(deployment)
    assert guest.boot_id() == boot
    assert guest.run("echo 3 >/proc/sys/vm/drop_caches; head -n 1 /dev/xvda").stdout == (
        "before the move\n")
    assert (state_on(source, guest), state_on(target, guest)) == (None, "running")
    assert not definition_on(source, guest, toolstack) and not autostarts_on(source, guest)
    assert guest.uuid in definition_on(target, guest, toolstack) and autostarts_on(target, guest)
    assert pinning(target, guest) == "0"
    assert {each["name"]: each["toolstack"] for each in deployment.ask("guests")["guests"]} == {
        "guest1": toolstack, "guest2": "xl"}

    deployment.kill(target, "lifeboat-dom0d")
    guest.reboot()
    target.run("kill -KILL $(pgrep -f 'lifeboat-dom0d.*--kee[p]=')", check=toolstack == "xl")
    deployment.start(target, "lifeboat-dom0d")
    guest.reboot()
    assert pinning(target, guest) == "0"

    target.power_off()
    target.power_on()
    guest.wait_until_up()
    assert pinning(target, guest) == "0"
    deployment.wait_until_ready(guests=2)
    deployment.lifeboat("migrate guest1 node2")
    await_quiet(deployment)
    guest.run("poweroff -d 1 &")
    wait_for("the guest to be cleared away", lambda: not state_on(source, guest), 90, pause=1)


def test_a_moved_xl_guest_keeps_its_own_rules_for_ending(deployment):
    _, source, target = deployment.hosts
    guest = source.create_guest(1, mpi=False, wait=False)
    source.run("""xl destroy guest1 && xl create --quiet /etc/xen/guest1.cfg \
        'on_crash="restart"' 'on_reboot="rename-restart"' 'on_poweroff="preserve"'""")
    guest.wait_until_up()
    deployment.wait_until_ready(guests=1)
    deployment.lifeboat("migrate guest1 node3")

    boot = guest.boot_id()
    guest.run("(sleep 1; echo c >/proc/sysrq-trigger) >/dev/null 2>&1 &")
    wait_for("a restart", lambda: guest.is_up() and guest.boot_id() != boot, 90)
    guest.reboot()
    assert sorted(domain.state for domain in target.domains().values()) == ["running", "shutdown"]

    guest.run("poweroff -d 1 &")
    wait_for("the keeper to let it be",
             lambda: not target.run("pgrep -f 'dom0d.*--kee[p]='", check=False).stdout, 90, pause=1)
    assert state_on(target, guest) == "shutdown"


@pytest.mark.parametrize("toolstack", ["xl", "libvirt"])
def test_a_pv_guest_is_stopped_and_copied(deployment, toolstack):
    _, source, target = deployment.hosts
    guest = source.create_guest(1, toolstack, guest_type="pv", disk=True, mpi=False)
    checksum = guest.run("head -c 4000000 /dev/urandom | tee /tmp/noise | md5sum").stdout
    deployment.wait_until_ready(guests=1)
    assert deployment.ask("migrate --force guest1 node3")["method"] == "stop_and_copy"
    await_quiet(deployment)
    assert (state_on(source, guest), state_on(target, guest)) == (None, "running")
    assert guest.run("md5sum </tmp/noise").stdout == checksum


def test_what_cannot_move_is_known_before_any_copy(deployment):
    node1, node2, node3 = deployment.hosts
    guest = node2.create_guest(2, disk=True, mpi=False)
    deployment.wait_until_ready(guests=1)

    def refusal(arguments):
        result = deployment.lifeboat(f"migrate {arguments}", check=False)
        assert result.status == 1
        return result.stdout + result.stderr

    node3.run(f"ln -sf $(readlink -f /dev/disk/by-id/virtio-guest3) {guest.disk_on_hosts}")
    assert "is not the guest's disk: it is (guest3)" in refusal("guest2 node3")
    node1.run("mv /var/lib/lab/vmlinux /var/lib/lab/elsewhere")
    assert "could not reboot without /var/lib/lab/vmlinux" in refusal("guest2 node1")
    assert [move["copied_mib"] for move in deployment.ask("moves")["moves"][-2:]] == [0, 0]
    assert state_on(node2, guest) == "running" and autostarts_on(node2, guest)
