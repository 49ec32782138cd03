"""A real gmond that talks only to itself, on loopback."""

import re
import socket
from pathlib import Path

from .namespace import LOOPBACK, MACHINE, Namespace
from .service import Service

SHIPPED_SETTINGS = Path(__file__).resolve().parents[2] / "config" / "gmond.conf"
DUMP_TIMEOUT = 10


class Gmond(Service):
    """Runs config/gmond.conf as `host`: XML on TCP `port`, metrics on UDP `metrics_port`."""

    address = LOOPBACK

    def __init__(self, folder: Path, host: str, port: int | None = None,
                 metrics_port: int | None = None, namespace: Namespace = MACHINE) -> None:
        super().__init__(folder, namespace)
        self.host = host
        self.port = port or namespace.free_port()
        self.metrics_port = metrics_port or namespace.free_port(socket.SOCK_DGRAM)
        self.settings_file = folder / "gmond.conf"
        self.settings_file.write_text(self._settings())

    def dump(self) -> bytes:
        with self._namespace.connect(LOOPBACK, self.port, DUMP_TIMEOUT) as connection:
            return b"".join(iter(lambda: connection.recv(65536), b""))

    def _settings(self) -> str:
        settings = SHIPPED_SETTINGS.read_text()
        for pattern, value in (
            (r"(udp_\w+_channel {[^}]*port = )\d+", self.metrics_port),
            (r"(tcp_accept_channel {[^}]*port = )\d+", self.port),
            (r"(override_hostname = ).*", f'"{self.host}"'),
            # A change of user would cancel the parent-death signal.
            (r"(setuid = )yes", "no"),
        ):
            settings = re.sub(pattern, rf"\g<1>{value}", settings)
        return settings

    def _command_line(self) -> list[str | Path]:
        return ["/usr/sbin/gmond", "--foreground", "--conf", self.settings_file]

    def _is_ready(self) -> bool:
        return b'<METRIC NAME="load_one"' in self.dump()
