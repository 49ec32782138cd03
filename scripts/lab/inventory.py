"""The sensors of a simulated server, and their translation into ipmi_sim's commands.

Record layouts and codes are those of IPMI 2.0, sections 42 and 43.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

BMC_ADDRESS = 0x20
THRESHOLD_READING = 0x01
REDUNDANCY_READING = 0x0B
SENSOR_SPECIFIC_READING = 0x6F
ALL_STATES = 0x7FFF

PSU_PRESENT, PSU_FAILED, PSU_FAILURE_PREDICTED, PSU_INPUT_LOST = range(4)
FULLY_REDUNDANT, REDUNDANCY_LOST, REDUNDANCY_DEGRADED = range(3)


class SensorType(IntEnum):
    TEMPERATURE = 0x01
    VOLTAGE = 0x02
    CURRENT = 0x03
    FAN = 0x04
    PROCESSOR = 0x07
    POWER_SUPPLY = 0x08
    MEMORY = 0x0C


class Entity(IntEnum):
    PROCESSOR = 0x03
    BOARD = 0x07
    POWER_SUPPLY = 0x0A
    FAN = 0x1D
    MEMORY = 0x20
    AIR_INLET = 0x37


@dataclass(frozen=True)
class Scale:
    """A reading is one byte, worth `factor` times ten to the `exponent` units a step."""

    sensor_type: SensorType
    unit_code: int
    factor: int
    exponent: int = 0

    def to_byte(self, value: float) -> int:
        step = self.factor * 10.0 ** self.exponent
        if not 0 <= round(value / step) <= 255:
            raise ValueError(f"{value:g} is outside the sensor's range, 0 to {255 * step:g}")
        return round(value / step)


CELSIUS = Scale(SensorType.TEMPERATURE, unit_code=1, factor=1)
VOLTS = Scale(SensorType.VOLTAGE, unit_code=4, factor=6, exponent=-2)
WATTS = Scale(SensorType.CURRENT, unit_code=6, factor=4)
RPM = Scale(SensorType.FAN, unit_code=18, factor=100)


@dataclass(frozen=True)
class Analog:
    """`low` and `high` are limits, mildest first: warning, critical, non-recoverable."""

    name: str
    entity: Entity
    scale: Scale
    value: float
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @property
    def sensor_type(self) -> SensorType:
        return self.scale.sensor_type

    @property
    def reading_type(self) -> int:
        return THRESHOLD_READING


@dataclass(frozen=True)
class Discrete:
    name: str
    entity: Entity
    sensor_type: SensorType
    bits: tuple[int, ...] = ()
    reading_type: int = SENSOR_SPECIFIC_READING


Sensor = Analog | Discrete

SERVER: tuple[Sensor, ...] = (
    Analog("CPU1 Temp", Entity.PROCESSOR, CELSIUS, 55, high=(85, 95)),
    Analog("CPU2 Temp", Entity.PROCESSOR, CELSIUS, 53, high=(85, 95)),
    Analog("Inlet Temp", Entity.AIR_INLET, CELSIUS, 22, high=(40, 45)),
    *(Analog(f"Fan{n}", Entity.FAN, RPM, 6000, low=(1500, 800)) for n in (1, 2, 3, 4)),
    Analog("12V", Entity.BOARD, VOLTS, 12, low=(11.4, 10.8), high=(12.6, 13.2)),
    Analog("Power", Entity.BOARD, WATTS, 280, high=(800, 900)),
    Analog("DIMM Temp", Entity.MEMORY, CELSIUS, 38, high=(80, 90)),
    Analog("DIMM Temp", Entity.MEMORY, CELSIUS, 41, high=(80, 90)),
    Discrete("PSU1 Status", Entity.POWER_SUPPLY, SensorType.POWER_SUPPLY, (PSU_PRESENT,)),
    Discrete("PSU Redundancy", Entity.BOARD, SensorType.POWER_SUPPLY, (FULLY_REDUNDANT,),
             REDUNDANCY_READING),
)


def to_commands(sensors: Sequence[Sensor]) -> str:
    """The .emu file of a BMC with these sensors, numbered from 1."""
    commands = [
        f"mc_setbmc {BMC_ADDRESS}",
        f"mc_add {BMC_ADDRESS} 1 no-device-sdrs 1 1 0 0x87 0 0",
        f"sel_enable {BMC_ADDRESS} 1000 0x0a",
    ]
    for number, sensor in enumerate(sensors, start=1):
        instance = sum(other.entity == sensor.entity for other in sensors[:number])
        commands += [
            f"sensor_add {_locate(number)} {sensor.sensor_type:d} {sensor.reading_type}",
            f"main_sdr_add {BMC_ADDRESS} {spell(_record(number, instance, sensor))}",
            scanning_command(number, True),
        ]
        if isinstance(sensor, Analog):
            mask, limits = _limits(sensor)
            commands += [
                f"sensor_set_threshold {_locate(number)} readable {mask:06b} {spell(limits)}",
                value_command(number, sensor.scale.to_byte(sensor.value)),
            ]
        else:
            commands += [bit_command(number, bit, True) for bit in sensor.bits]
    return "\n".join([*commands, f"mc_enable {BMC_ADDRESS}", ""])


def value_command(number: int, byte: int, log_event: bool = False) -> str:
    return f"sensor_set_value {_locate(number)} {byte} {log_event:d}"


def bit_command(number: int, bit: int, asserted: bool, log_event: bool = False) -> str:
    return f"sensor_set_bit {_locate(number)} {bit} {asserted:d} {log_event:d}"


def scanning_command(number: int, scanning: bool) -> str:
    state = "scanning" if scanning else "no-scanning"
    event_masks = f" {ALL_STATES:b}" * 4
    return f"sensor_set_event_support {_locate(number)} enable {state} per-state{event_masks}"


def spell(data: bytes) -> str:
    return " ".join(f"{byte:#04x}" for byte in data)


def _locate(number: int) -> str:
    return f"{BMC_ADDRESS} 0 {number}"


def _limits(sensor: Analog) -> tuple[int, bytes]:
    """Which of the six limits exist, and their values, from the highest bit of that mask down."""
    by_bit = dict(enumerate(sensor.low)) | dict(enumerate(sensor.high, start=3))
    values = bytes(sensor.scale.to_byte(by_bit.get(bit, 0)) for bit in reversed(range(6)))
    return sum(1 << bit for bit in by_bit), values


def _record(number: int, instance: int, sensor: Sensor) -> bytes:
    """A full sensor record for an analog sensor, a compact one for a discrete sensor."""
    scanned_with_events, auto_rearm, readable_limits, no_analog_reading = 0x63, 0x40, 0x04, 0xC0
    if isinstance(sensor, Analog):
        record_type, capabilities = 1, auto_rearm | readable_limits
        mask, limits = _limits(sensor)
        masks = ((mask & 0b111) << 12, (mask >> 3) << 12, mask)
        scale = sensor.scale
        details = struct.pack("<xB2xB4xB4xBx6s5x", scale.unit_code, scale.factor,
                              (scale.exponent & 0xF) << 4, 255, limits)
    else:
        record_type, capabilities = 2, auto_rearm
        masks = (ALL_STATES, ALL_STATES, ALL_STATES)
        details = struct.pack("<B10x", no_analog_reading)

    ascii_name = bytes([0xC0 | len(sensor.name)]) + sensor.name.encode("ascii")
    body = struct.pack("<Bx7B3H", BMC_ADDRESS, number, sensor.entity, instance,
                       scanned_with_events, capabilities, sensor.sensor_type, sensor.reading_type,
                       *masks) + details + ascii_name
    return struct.pack("<H3B", number, 0x51, record_type, len(body)) + body
