"""lifeboat-controller and the `lifeboat` command outside the emulator, as on a head node."""

import shlex
from pathlib import Path

from .namespace import Namespace
from .network import LAB_ADDRESS
from .node import CommandError, Result
from .service import Service


class NativeController(Service):
    """A Deployment sets it up and starts it. It ends with the lab."""

    address = LAB_ADDRESS

    def __init__(self, folder: Path, namespace: Namespace, programs: Path) -> None:
        super().__init__(folder, namespace)
        self._programs = programs
        self._settings_file = folder / "controller.cfg"

    def set_up(self, hosts: str, settings: str) -> None:
        folder = shlex.quote(str(self.folder))
        self.lifeboat(f"init -d {folder}")
        self.lifeboat(f"enrol -d {folder} {hosts}")
        self._settings_file.write_text(
            f'credential = "controller.pem";\nstate_directory = "state";\n{settings}')
        self.start()

    def credential_of(self, host: str) -> str:
        return (self.folder / "hosts" / f"{host}.pem").read_text()

    def lifeboat(self, arguments: str, check: bool = True, timeout: float = 180) -> Result:
        ended = self._namespace.run(
            ["env", f"LIFEBOAT_CONTROLLER={self.address}",
             f"LIFEBOAT_CREDENTIAL={self.folder / 'admin.pem'}",
             self._programs / "lifeboat", *shlex.split(arguments)], timeout)
        if check and ended.returncode != 0:
            raise CommandError(f"`lifeboat {arguments}` exited with {ended.returncode}\n"
                               f"{ended.stdout}{ended.stderr}")
        return Result(ended.returncode, ended.stdout, ended.stderr)

    def _command_line(self) -> list[str | Path]:
        return [self._programs / "lifeboat-controller", "-c", self._settings_file]

    def _is_ready(self) -> bool:
        return self.lifeboat("hosts", check=False).status == 0
