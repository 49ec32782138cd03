"""When a guest first runs on a host, seen on that host's cable at no cost to the host."""

import socket
import time
from collections.abc import Callable

from lab.guest import Guest
from lab.host import Host
from lab.stock import MOVE_TIMEOUT
from lab.waiting import concurrently

# Not RARP, with which a toolstack may announce a guest that does not run yet.
IPV4_AND_ARP = (b"\x08\x00", b"\x08\x06")


def time_arrival(guest: Guest, target: Host, move: Callable[[], float]) -> float:
    """Seconds to the guest's first frame from `target`. `move` returns when its clock started."""
    mac = bytes.fromhex(guest.mac.replace(":", ""))

    def first_frame() -> float:
        while True:
            frame, (_, _, direction, *_) = capture.recvfrom(14)
            if (direction != socket.PACKET_OUTGOING and frame[6:12] == mac
                    and frame[12:] in IPV4_AND_ARP):
                return time.time()
            if time.monotonic() > deadline:
                raise TimeoutError(f"{guest} sent nothing from {target}")

    deadline = time.monotonic() + MOVE_TIMEOUT
    with target.management_link.capture() as capture:
        capture.settimeout(MOVE_TIMEOUT)
        start, arrival = concurrently(lambda task: task(), (move, first_frame))
    return arrival - start
