"""What the lab's tests ask about a guest, and do to it, whichever toolstack made it."""

from lab.waiting import wait_for


def state_on(host, guest):
    domain = host.domains().get(guest.name)
    return domain and domain.state


def definition_on(host, guest, toolstack):
    command = {"xl": f"cat /etc/xen/{guest.name}.cfg",
               "libvirt": f"virsh dumpxml --inactive {guest.name}"}[toolstack]
    return host.run(command, check=False).stdout.strip()


def autostarts_on(host, guest):
    listing = host.run("ls /etc/xen/auto /etc/libvirt/libxl/autostart", check=False).stdout
    return guest.name in listing


def await_quiet(deployment):
    """Until no host has anything left to do about any move."""
    def quiet():
        return not any(host.run("ls /var/lib/lifeboat/dom0d/moves | grep move", check=False).stdout
                       for host in deployment.hosts)
    wait_for("the moves to be over", quiet, 240, pause=2)


def remove_all(deployment):
    for host in deployment.hosts:
        host.run("""
            for name in $(virsh list --all --name | grep guest); do
                virsh destroy $name; virsh undefine $name
            done
            for name in $(xl list | grep -o '^guest[^ ]*'); do xl destroy $name; done
            rm -f /etc/xen/auto/* /etc/xen/guest*; sync""", timeout=180)
