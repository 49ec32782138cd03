"""The lab's two networks: management, which guests share, and migration."""

import json
import socket

from .namespace import PrivateNamespace

MAX_HOSTS = MAX_GUESTS = 16
MANAGEMENT, MIGRATION = "management", "migration"
LAB_ADDRESS = "10.90.0.254"
# Every port has it, so that the lab looks the same from a port that is cut off from its bridge.
LAB_MAC = "02:00:00:00:00:fe"


def host_address(number: int) -> str:
    return f"10.90.0.{number}"


def migration_address(number: int) -> str:
    return f"10.90.1.{number}"


def guest_address(number: int) -> str:
    return f"10.90.0.{100 + number}"


def addresses_by_name() -> dict[str, str]:
    return ({f"node{n}": host_address(n) for n in range(1, MAX_HOSTS + 1)}
            | {f"guest{n}": guest_address(n) for n in range(1, MAX_GUESTS + 1)})


def make_bridges(namespace: PrivateNamespace) -> None:
    namespace.ip(f"link add {MANAGEMENT} address {LAB_MAC} up type bridge",
                 f"link add {MIGRATION} address {LAB_MAC} up type bridge",
                 f"address add {LAB_ADDRESS}/24 dev {MANAGEMENT}")


class Link:
    """A host's cable to one of the bridges."""

    def __init__(self, namespace: PrivateNamespace, bridge: str, host_number: int) -> None:
        self._namespace = namespace
        self._bridge = bridge
        self.tap = f"{bridge}{host_number}"
        self.mac = f"02:00:00:00:{bridge == MIGRATION:02x}:{host_number:02x}"
        namespace.ip(f"tuntap add {self.tap} mode tap",
                     f"link set {self.tap} address {LAB_MAC} master {bridge} up")

    def cut(self) -> None:
        """Packets vanish, and the host still sees a carrier."""
        self._namespace.ip(f"link set {self.tap} nomaster")

    def mend(self) -> None:
        self._namespace.ip(f"link set {self.tap} master {self._bridge}")

    def limit(self, mbit: float | None) -> None:
        """Limit what reaches the host to so many Mbit/s. None lifts the limit."""
        queue = "pfifo" if mbit is None else f"tbf rate {mbit:f}mbit burst 256kb latency 100ms"
        self._namespace.tc(f"qdisc replace dev {self.tap} root {queue}")

    def bytes_carried(self) -> int:
        """In both directions, since the lab began."""
        listing = self._namespace.run(["ip", "-json", "-statistics", "link", "show", self.tap])
        counters = json.loads(listing.stdout)[0]["stats64"]
        return int(counters["rx"]["bytes"] + counters["tx"]["bytes"])

    def capture(self) -> socket.socket:
        """A packet socket. Frames on their way to the host are of the type PACKET_OUTGOING."""
        return self._namespace.capture(self.tap)


class ManagementLink(Link):
    """While it is cut, the lab still reaches the host, though not the guests behind it."""

    def __init__(self, namespace: PrivateNamespace, host_number: int) -> None:
        super().__init__(namespace, MANAGEMENT, host_number)
        self._host_address = host_address(host_number)

    def cut(self) -> None:
        super().cut()
        self._route_through(self.tap)

    def mend(self) -> None:
        super().mend()
        self._route_through(MANAGEMENT)

    def _route_through(self, device: str) -> None:
        self._namespace.ip(f"route replace {self._host_address} dev {device} src {LAB_ADDRESS}")
