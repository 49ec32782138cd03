"""A real ipmi_sim on loopback, whose sensors a test can change."""

import secrets
import socket
import struct
from collections.abc import Sequence
from pathlib import Path

from . import inventory
from .inventory import BMC_ADDRESS, SENSOR_SPECIFIC_READING, SERVER, Analog, Sensor
from .namespace import LOOPBACK, MACHINE, Namespace
from .service import Service

CONSOLE_PROMPT = b"> "
CONSOLE_TIMEOUT = 10
SYSTEM_EVENT_RECORD = 0x02


class Bmc(Service):
    """Accepts IPMI 1.5 and 2.0 logins on UDP `port`, and QEMU on TCP `host_port`.

    `sensors` is an inventory or an .emu file. Only an inventory's sensors can be changed by name;
    where a name repeats, `index` counts from 0. A restart brings back the first readings.
    """

    address = LOOPBACK
    user = "lab"

    def __init__(self, folder: Path, port: int | None = None,
                 sensors: Sequence[Sensor] | Path = SERVER, namespace: Namespace = MACHINE) -> None:
        super().__init__(folder, namespace)
        self.port = port or namespace.free_port(socket.SOCK_DGRAM)
        self.host_port = namespace.free_port()
        self._console_port = namespace.free_port()

        self.password = secrets.token_hex(8)
        self.password_file = folder / "password"
        self.password_file.touch(mode=0o600)
        self.password_file.write_text(self.password + "\n")
        self._settings_file = folder / "lan.conf"
        self._settings_file.write_text(self._settings())

        self._sensors: Sequence[Sensor] = ()
        if isinstance(sensors, Path):
            self._emu_file = sensors
        else:
            self._sensors = sensors
            self._emu_file = folder / "sensors.emu"
            self._emu_file.write_text(inventory.to_commands(sensors))

    def set_reading(self, name: str, value: float, index: int = 0, log_event: bool = False) -> None:
        """Set a reading in its own unit. With `log_event`, crossing a limit goes to the SEL."""
        number, sensor = self._find(name, index)
        if not isinstance(sensor, Analog):
            raise TypeError(f"{name} is a discrete sensor")
        self.command(inventory.value_command(number, sensor.scale.to_byte(value), log_event))

    def set_bit(self, name: str, bit: int, asserted: bool = True, index: int = 0,
                log_event: bool = False) -> None:
        number, _ = self._find(name, index)
        self.command(inventory.bit_command(number, bit, asserted, log_event))

    def set_available(self, name: str, available: bool, index: int = 0) -> None:
        """Turn scanning on or off, for ipmi_sim cannot flag a reading as unavailable."""
        number, _ = self._find(name, index)
        self.command(inventory.scanning_command(number, available))

    def add_event(self, sensor_type: int, offset: int, asserted: bool = True,
                  sensor_number: int = 0xF0, reading_type: int = SENSOR_SPECIFIC_READING) -> None:
        """Add to the SEL. An uncorrectable memory error is (SensorType.MEMORY, 1)."""
        message_format, unspecified = 0x04, 0xFF
        direction = 0 if asserted else 0x80
        record = struct.pack("<4xH7B", BMC_ADDRESS, message_format, sensor_type, sensor_number,
                             direction | reading_type, offset, unspecified, unspecified)
        self.command(f"sel_add {BMC_ADDRESS} {SYSTEM_EVENT_RECORD} {inventory.spell(record)}")

    def sensor_number(self, name: str, index: int = 0) -> int:
        return self._find(name, index)[0]

    def command(self, line: str) -> None:
        """Carry out one command of ipmi_sim_cmd(5)."""
        with self._open_console() as console:
            _read_to_prompt(console)
            console.sendall(line.encode() + b"\n")
            _, failed, cause = _read_to_prompt(console).partition("**")
        if failed:
            raise ValueError(f"ipmi_sim refused '{line}': {cause.strip()}")

    def _find(self, name: str, index: int) -> tuple[int, Sensor]:
        matches = [(number, sensor) for number, sensor in enumerate(self._sensors, start=1)
                   if sensor.name == name]
        if index >= len(matches):
            raise KeyError(f"the inventory has {len(matches)} sensors named '{name}'")
        return matches[index]

    def _open_console(self) -> socket.socket:
        return self._namespace.connect(LOOPBACK, self._console_port, CONSOLE_TIMEOUT)

    def _settings(self) -> str:
        return f"""\
name "bmc"
set_working_mc {BMC_ADDRESS}
console {LOOPBACK} {self._console_port}
serial kcs {LOOPBACK} {self.host_port} codec VM
user 2 true "{self.user}" "{self.password}" admin 32 md5
startlan 1
    addr {LOOPBACK} {self.port}
    guid {secrets.token_hex(16)}
    priv_limit admin
    allowed_auths_user md5
    allowed_auths_operator md5
    allowed_auths_admin md5
endlan
"""

    def _command_line(self) -> list[str | Path]:
        return ["ipmi_sim", "--nostdio", "--config-file", self._settings_file,
                "--command-file", self._emu_file, "--state-dir", self.folder]

    def _is_ready(self) -> bool:
        with self._open_console() as console:
            _read_to_prompt(console)
        return True


def _read_to_prompt(console: socket.socket) -> str:
    received = b""
    while not received.endswith(CONSOLE_PROMPT):
        if not (more := console.recv(4096)):
            raise ConnectionError("ipmi_sim closed its console")
        received += more
    return received.removesuffix(CONSOLE_PROMPT).decode(errors="replace")
