"""The peer of the stream code: random bytes through ssh, with its default ciphers, on loopback."""

import fcntl
import getpass
import os
import subprocess
import time
from pathlib import Path

from lab.namespace import LOOPBACK, MACHINE
from lab.service import Service
from lab.ssh import make_key

BLOCK_BYTES = 64 << 20
PIPE_BYTES = 1 << 20


class SshPipe(Service):
    """An sshd that admits only its own throw-away key."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, MACHINE)
        self._port = MACHINE.free_port()
        make_key(folder / "user_key")
        (folder / "known_hosts").write_text(f"* {make_key(folder / 'host_key')}")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)

    def seconds_to_send(self, size: int) -> float:
        """From the moment that the far end is ready until it has read everything."""
        block = memoryview(os.urandom(BLOCK_BYTES))
        command = ["ssh", "-F", "none", "-p", str(self._port), "-i", f"{self.folder}/user_key",
                   "-o", f"UserKnownHostsFile={self.folder}/known_hosts", "-o", "BatchMode=yes",
                   "-o", "IdentitiesOnly=yes", f"{getpass.getuser()}@{LOOPBACK}",
                   "echo ready; cat >/dev/null && echo done"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as ssh:
            assert ssh.stdin and ssh.stdout
            fcntl.fcntl(ssh.stdin, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            if ssh.stdout.readline() != b"ready\n":
                raise OSError(f"ssh did not connect: {self.log.read_text()}")
            start = time.perf_counter()
            for sent in range(0, size, BLOCK_BYTES):
                ssh.stdin.write(block[:size - sent])
            ssh.stdin.close()
            if ssh.stdout.readline() != b"done\n":
                raise OSError(f"ssh broke off: {self.log.read_text()}")
            return time.perf_counter() - start

    def _command_line(self) -> list[str | Path]:
        options = (f"ListenAddress={LOOPBACK}:{self._port}", "PidFile=none", "StrictModes=no",
                   f"AuthorizedKeysFile={self.folder}/user_key.pub",
                   "AuthenticationMethods=publickey")
        return ["/usr/sbin/sshd", "-D", "-e", "-f", "/dev/null", "-h", self.folder / "host_key",
                *(f"-o{option}" for option in options)]

    def _is_ready(self) -> bool:
        with MACHINE.connect(LOOPBACK, self._port, timeout=1):
            return True
