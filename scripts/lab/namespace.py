"""Where sockets and processes are made: this machine's network, or a private one.

Linux ties both a network namespace and the parent-death signal to a thread. So each Namespace
keeps one thread, which makes all of its sockets and processes. However that thread ends, the
kernel kills the processes, and a private namespace, having no name, vanishes with them.
"""

import ctypes
import os
import socket
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLONE_NEWNET = 0x40000000
ETH_P_ALL = 0x0003
LOOPBACK = "127.0.0.1"


class Namespace:
    """This machine's own network."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)

    def spawn(self, command: Sequence[str | Path], log: Path) -> subprocess.Popen[bytes]:
        """Start a process that cannot outlive us. Ctrl-C reaches it only through our clean-up."""
        def start() -> subprocess.Popen[bytes]:
            with log.open("ab") as output:
                return subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command],
                                        stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                        start_new_session=True)
        return self._thread.submit(start).result()

    def run(self, command: Sequence[str | Path],
            timeout: float = 60) -> subprocess.CompletedProcess[str]:
        """Run a program to its end. Other threads can use the namespace meanwhile."""
        def start() -> subprocess.Popen[str]:
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                    stderr=subprocess.PIPE, text=True)
        with self._thread.submit(start).result() as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def capture(self, device: str) -> socket.socket:
        """A packet socket that gets every frame which passes the device."""
        # With no protocol it gets nothing until it is bound, so nothing of other devices.
        capture = self._thread.submit(socket.socket, socket.AF_PACKET, socket.SOCK_RAW, 0).result()
        capture.bind((device, ETH_P_ALL))
        return capture

    def connect(self, address: str, port: int, timeout: float) -> socket.socket:
        connection = self._thread.submit(socket.socket).result()
        try:
            connection.settimeout(timeout)
            connection.connect((address, port))
        except OSError:
            connection.close()
            raise
        return connection

    def free_port(self, kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
        with self._thread.submit(socket.socket, socket.AF_INET, kind).result() as probe:
            probe.bind((LOOPBACK, 0))
            return int(probe.getsockname()[1])


class PrivateNamespace(Namespace):
    """A network of its own, with no way out. Other processes can join it through `path`."""

    def __init__(self) -> None:
        super().__init__()
        self._thread.submit(_call_libc, "unshare", CLONE_NEWNET).result()
        self.path = self._thread.submit(Path("/proc/thread-self").resolve).result() / "ns/net"
        self.ip("link set lo up")

    def ip(self, *commands: str) -> None:
        """Run ip(8) commands."""
        self._batch("ip", commands)

    def tc(self, *commands: str) -> None:
        """Run tc(8) commands."""
        self._batch("tc", commands)

    def close(self) -> None:
        """Kill whatever still runs in the namespace."""
        self._thread.shutdown()

    def _batch(self, program: str, commands: Sequence[str]) -> None:
        batch = "".join(f"{command}\n" for command in commands).encode()
        self._thread.submit(
            lambda: subprocess.check_output([program, "-batch", "-"], input=batch)).result()


class JoinedNamespace(Namespace):
    """Another process's private network."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        with path.open() as namespace:
            self._thread.submit(_call_libc, "setns", namespace.fileno(), CLONE_NEWNET).result()


def _call_libc(function: str, *arguments: int) -> None:
    if ctypes.CDLL(None, use_errno=True)[function](*arguments) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}. The lab needs root")


MACHINE = Namespace()
