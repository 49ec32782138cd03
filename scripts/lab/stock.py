"""Moves by Xen's and libvirt's own tools, across the migration network."""

from .cluster import Lab
from .guest import Guest
from .host import Host
from .ssh import make_key
from .waiting import concurrently

MOVE_TIMEOUT = 900
XL_PORT = 8002
SOCAT = "socat -b 1048576 -t 30"


def enable(lab: Lab) -> None:
    """Let the hosts take stock moves until they reboot. Call it before making libvirt guests."""
    host_key, root_key = lab.folder / "host_key", lab.folder / "root_key"
    known_host, authorized = make_key(host_key), make_key(root_key)

    def enable_on(host: Host) -> None:
        host.write("/etc/ssh/ssh_host_ed25519_key", host_key.read_text(), mode=0o600)
        host.write("/root/.ssh/id_ed25519", root_key.read_text(), mode=0o600)
        host.write("/root/.ssh/known_hosts", f"* {known_host}")
        host.write("/root/.ssh/authorized_keys", authorized)
        _start_sshd(host)
        _start_xl_receiver(host)
        _open_libvirtd(host)
    concurrently(enable_on, lab.hosts)


def xl_over_ssh(guest: Guest, source: Host, target: Host) -> None:
    source.run(f"xl migrate {guest.name} {target.migration_address}", timeout=MOVE_TIMEOUT)


def xl_over_tcp(guest: Guest, source: Host, target: Host) -> None:
    transport = f"{SOCAT} - TCP:{target.migration_address}:{XL_PORT},nodelay"
    source.run(f"xl migrate -s '' {guest.name} 'exec {transport}'", timeout=MOVE_TIMEOUT)


def virsh_over_tcp(guest: Guest, source: Host, target: Host) -> None:
    address = target.migration_address
    source.run(f"virsh migrate --live --persistent --undefinesource {guest.name} "
               f"xen+tcp://{address}/system tcp://{address}", timeout=MOVE_TIMEOUT)


def _start_sshd(host: Host) -> None:
    host.run("mkdir -p /run/sshd && /usr/sbin/sshd -f /dev/null -E /var/log/sshd.log "
             f"-o ListenAddress={host.migration_address} -o SetEnv=PATH=$PATH "
             "-h /etc/ssh/ssh_host_ed25519_key")


def _start_xl_receiver(host: Host) -> None:
    # With nofork, xl reads the socket itself.
    host.spawn(f"{SOCAT} TCP-LISTEN:{XL_PORT},bind={host.migration_address},fork,reuseaddr,nodelay "
               "EXEC:'xl migrate-receive',nofork", "/var/log/xen/migrate-receive.log")


def _open_libvirtd(host: Host) -> None:
    host.write("/run/libvirtd.conf", f"""\
listen_tls = 0
listen_tcp = 1
listen_addr = "{host.migration_address}"
auth_tcp = "none"
""")
    host.run("""pid=$(cat /run/libvirtd.pid) && kill $pid
        while [ -e /proc/$pid/exe ]; do sleep 0.2; done
        libvirtd --daemon --listen --config /run/libvirtd.conf && virsh uri""")
