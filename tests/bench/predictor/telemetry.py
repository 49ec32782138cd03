"""Texas Tech's Quanah files as arrays, in which every host has a row at every poll."""

import lzma
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

MINUTE, HOUR, DAY = 60, 3600, 86400

ROUTINE = ("quanah-2018-10-17-22h-30min", "quanah-2019-04-20-1d-5min",
           "quanah-2020-02-12-1d-5min", "quanah-2020-04-24-3d-5min")
OVERHEAT = "quanah-2018-09-26-overheat"
CHILLED_WATER = "quanah-2019-03-21-chilled-water"

HEADER = ("time,host,cpu1_temp_c,cpu2_temp_c,inlet_temp_c,fan1_rpm,fan2_rpm,fan3_rpm,fan4_rpm,"
          "power,cpu_load")
# Places in a row of values. The load does not come from the BMC, and the rail is modelled.
CPUS, INLET, FANS, FROM_BMC, RAIL = slice(0, 2), 2, slice(3, 7), slice(0, 8), 9


@dataclass(frozen=True)
class Telemetry:
    name: str
    header: str
    times: Floats
    hosts: list[str]
    values: Floats  # by host, poll and sensor; NaN for an empty cell
    lines: list[str]  # the same as text, by poll and then host

    @cached_property
    def interval(self) -> float:
        return float(np.median(np.diff(self.times)))

    @cached_property
    def present(self) -> Flags:
        """By host and poll: whether the row has a CPU temperature."""
        return ~np.isnan(self.values[..., CPUS]).all(axis=-1)

    @cached_property
    def repeated(self) -> Flags:
        """By host and poll: whether the BMC gave its last answer again, in every sensor."""
        answers = np.nan_to_num(self.values[..., FROM_BMC], nan=-1)
        same = (answers[:, 1:] == answers[:, :-1]).all(axis=-1)
        return self.present & np.pad(same, ((0, 0), (1, 0)))

    @cached_property
    def resolution(self) -> float:
        """In steps of the BMC. One file holds means of about five readings, so it is finer."""
        cpus = self.values[..., CPUS]
        return 0.2 if (cpus % 1 > 0).any() else 1.0

    @property
    def host_days(self) -> float:
        return int(self.present.sum()) * self.interval / DAY

    @property
    def samples(self) -> int:
        return int((~np.isnan(self.values)).sum())

    def write(self, path: Path, changed: dict[int, Floats] | None = None) -> Path:
        """Writes the CSV, with other values for the hosts whose numbers are in `changed`."""
        lines = self.lines.copy()
        for host, rows in (changed or {}).items():
            same = np.isclose(rows, self.values[host], rtol=0, equal_nan=True).all(axis=1)
            for poll in np.flatnonzero(~same):
                cells = ",".join(map(cell, rows[poll].tolist()))
                lines[poll * len(self.hosts) + host] = (
                    f"{self.times[poll]:.0f},{self.hosts[host]},{cells}")
        path.write_text("\n".join([self.header, *lines, ""]))
        return path


def cell(value: float) -> str:
    return f"{value:.10g}" if value == value else ""


def hold(values: Floats, repeated: Flags) -> Floats:
    """One host's modelled readings, standing still wherever its real ones did."""
    return values[np.maximum.accumulate(np.where(repeated, 0, np.arange(len(repeated))))]


def path_of(data: Path, name: str) -> Path:
    return data / "sensors" / f"{name}.csv.xz"


def parse(name: str, text: str) -> Telemetry:
    header, *lines = text.splitlines()
    keys = [line.split(",", 2)[:2] for line in lines]
    times = list(dict.fromkeys(time for time, _ in keys))
    hosts = list(dict.fromkeys(host for _, host in keys))
    if header != HEADER or keys != [[time, host] for time in times for host in hosts]:
        raise ValueError(f"{name}: expected {HEADER}, with every host in turn at every time")
    cells = np.fromiter((float(text or "nan") for line in lines for text in line.split(",")[2:]),
                        float)
    values = cells.reshape(len(times), len(hosts), -1).swapaxes(0, 1).copy()
    return Telemetry(name, header, np.array(times, float), hosts, values, lines)


def load(data: Path, name: str) -> Telemetry:
    return parse(name, lzma.decompress(path_of(data, name).read_bytes()).decode())
