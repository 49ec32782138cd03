"""Commands and files on a host or guest, through images/agent.c."""

import socket
from dataclasses import dataclass
from pathlib import PurePosixPath
from shlex import quote

from .namespace import Namespace
from .waiting import wait_for

AGENT_PORT = 7000
COMMAND_TIMEOUT = 60
CONNECT_TIMEOUT = 10
BOOT_TIMEOUT = 240

# Hosts and guests alike skip work that is slow under emulation and protects nothing here.
KERNEL_OPTIONS = ("console=hvc0 quiet mitigations=off cryptomgr.notests init_on_alloc=0 "
                  "audit=0 ipv6.disable=1 iommu=noaperture rodata=off 8250.nr_uarts=0 "
                  "initcall_blacklist=init_blk_tracer")


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


class CommandError(Exception):
    """A command exited with a status other than 0."""


class Node:
    """A node that is off or out of reach raises OSError, of which TimeoutError is one kind."""

    def __init__(self, namespace: Namespace, name: str, address: str) -> None:
        self._namespace = namespace
        self.name = name
        self.address = address

    def __repr__(self) -> str:
        return self.name

    def run(self, command: str, check: bool = True, timeout: float = COMMAND_TIMEOUT,
            stdin: bytes = b"") -> Result:
        """Run a command with /bin/sh. One that times out is left running."""
        status, stdout, stderr = self._exchange(command, stdin, timeout)
        result = Result(status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))
        if check and status != 0:
            raise CommandError(f"{self}: `{command}` exited with {status}\n"
                               f"{result.stdout}{result.stderr}")
        return result

    def write(self, path: str, content: str | bytes, mode: int = 0o644) -> None:
        """Replace a file durably, making its folder if need be."""
        folder, draft = quote(str(PurePosixPath(path).parent)), quote(f"{path}.draft")
        self.run(f"mkdir -p {folder} && cat >{draft} && chmod {mode:o} {draft} && "
                 f"mv {draft} {quote(path)} && sync",
                 stdin=content.encode() if isinstance(content, str) else content)

    def read(self, path: str) -> str:
        return self.read_bytes(path).decode(errors="replace")

    def read_bytes(self, path: str) -> bytes:
        status, content, cause = self._exchange(f"cat {quote(path)}", b"", COMMAND_TIMEOUT)
        if status != 0:
            raise CommandError(f"{self}: {cause.decode(errors='replace')}")
        return content

    def connect(self, port: int, timeout: float) -> socket.socket:
        return self._namespace.connect(self.address, port, timeout)

    def boot_id(self) -> str:
        return self.read("/proc/sys/kernel/random/boot_id").strip()

    def is_up(self, timeout: float = 2) -> bool:
        try:
            self.run("true", timeout=timeout)
        except OSError:
            return False
        return True

    def wait_until_up(self, timeout: float = BOOT_TIMEOUT) -> None:
        wait_for(f"{self} to come up", self.is_up, timeout)

    def _exchange(self, command: str, stdin: bytes, timeout: float) -> tuple[int, bytes, bytes]:
        encoded = command.encode()
        try:
            with self.connect(AGENT_PORT, min(timeout, CONNECT_TIMEOUT)) as agent:
                agent.settimeout(timeout)
                agent.sendall(b"%08d" % len(encoded) + encoded + stdin)
                agent.shutdown(socket.SHUT_WR)
                return _read_reply(agent)
        except OSError as error:
            error.add_note(f"while running `{command}` on {self}")
            raise


def _read_reply(agent: socket.socket) -> tuple[int, bytes, bytes]:
    with agent.makefile("rb") as reply:
        if header := reply.readline():
            status, stdout_length, stderr_length = map(int, header.split())
            output = reply.read(stdout_length + stderr_length)
            if len(output) == stdout_length + stderr_length:
                return status, output[:stdout_length], output[stdout_length:]
    raise ConnectionError("the agent's reply broke off")
