"""Lifeboat installed on the lab's hosts, the way the README has an admin do it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .controller import NativeController
from .host import Host
from .node import Result
from .waiting import concurrently, wait_for

PROGRAMS = ("lifeboat", "lifeboat-controller", "lifeboat-dom0d")
LOGS = "/var/log/lifeboat-*.log"
DOM0D_STATE = "/var/lib/lifeboat/dom0d"
JOIN_TIMEOUT = 90


def programs_in(folder: Path) -> list[Path]:
    return [folder / name for name in PROGRAMS]


class Deployment:
    """The controller runs in the first host's dom0, unless a `native` one is given. Every daemon
    on a host starts again at boot."""

    def __init__(self, hosts: Sequence[Host], controller_settings: str,
                 link_timeout: float = 15, interval: float = 2,
                 native: NativeController | None = None) -> None:
        self.hosts = hosts
        self.controller_host = hosts[0]
        self._link_timeout = link_timeout
        self._interval = interval
        self._native = native

        names = f"'node[1-{len(hosts)}]'"
        if native:
            native.set_up(names, controller_settings)
        else:
            self.lifeboat("init")
            self.lifeboat(f"enrol {names}")
            self.controller_host.write("/etc/lifeboat/controller.cfg", controller_settings)
            self._install(self.controller_host, "lifeboat-controller")
        concurrently(self._enrol, hosts)

    def lifeboat(self, arguments: str, check: bool = True, timeout: float = 180) -> Result:
        if self._native:
            return self._native.lifeboat(arguments, check, timeout)
        return self.controller_host.run(f"lifeboat {arguments}", check, timeout)

    def ask(self, arguments: str) -> Any:
        return json.loads(self.lifeboat(f"{arguments} --json", check=False).stdout)

    def wait_until_ready(self, guests: int) -> None:
        """Until every host can take a guest, and the controller knows that many."""
        def ready() -> bool:
            hosts = self.ask("hosts").get("hosts", [])
            usable = [host for host in hosts
                      if host["liveness"] == "up" and host["judged"] and host["capacity"]]
            running = [guest for guest in self.ask("guests").get("guests", [])
                       if guest["state"] == "running"]
            return len(usable) == len(self.hosts) and len(running) == guests
        wait_for("every host to join", ready, JOIN_TIMEOUT, pause=1)

    def start(self, host: Host, daemon: str) -> None:
        host.spawn(f"/etc/lab/boot.d/{daemon}", f"/var/log/{daemon}.log")

    def kill(self, host: Host, daemon: str) -> None:
        host.run(f"kill -KILL $(cat /run/{daemon}.pid)")

    def replace_dom0d(self, program: Path) -> None:
        """Install another build on every host, and restart it."""
        def replace(host: Host) -> None:
            host.write("/usr/local/bin/lifeboat-dom0d", program.read_bytes(), mode=0o755)
            host.run("kill -KILL $(cat /run/lifeboat-dom0d.pid)", check=False)
            self.start(host, "lifeboat-dom0d")
        concurrently(replace, self.hosts)

    def _install(self, host: Host, daemon: str) -> None:
        host.run_at_boot(daemon, f"echo $$ >/run/{daemon}.pid; exec {daemon}")
        self.start(host, daemon)

    def _enrol(self, host: Host) -> None:
        if self._native:
            address, credential = self._native.address, self._native.credential_of(host.name)
        else:
            address = self.controller_host.address
            credential = self.controller_host.read(f"/etc/lifeboat/hosts/{host.name}.pem")
        host.write("/etc/lifeboat/host.pem", credential, mode=0o600)
        host.write("/etc/lifeboat/dom0d.cfg", f"""\
controller = {{ address = "{address}"; }};
interval = {self._interval};
ipmi = {{ }};
gmond = {{ }};
migration = {{ address = "{host.migration_address}"; link_timeout = {self._link_timeout}; }};
""")
        self._install(host, "lifeboat-dom0d")
