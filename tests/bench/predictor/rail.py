"""A modelled 12 V rail for every host, since the real files hold no voltage.

Supplies are set to within about 2% of nominal, so each host has an offset of its own. The rail
sags by up to 1% from idle to full load. Load is taken from the CPUs' real rise over the inlet air,
because one file has no power. The BMC adds a little noise and reads in 8 bits, or steps of 60 mV,
so a healthy rail flickers between two or three values.
"""

from dataclasses import replace

import numpy as np

from .telemetry import CPUS, INLET, Floats, Telemetry, cell, hold

COLUMN = "rail_12v_voltage"
NOMINAL = 12.0
BAND = 0.1 * NOMINAL  # a host fails this far from nominal
STEP = 0.06
NOISE = 0.02
OFFSET, WIDEST_OFFSET = 0.08, 0.24
DROOP = (0.04, 0.12)
IDLE_RISE, FULL_RISE = 20.0, 60.0


def true_volts(telemetry: Telemetry, rng: np.random.Generator) -> Floats:
    """By host and poll: what a perfect meter would read."""
    hosts = (len(telemetry.hosts), 1)
    rise = telemetry.values[..., CPUS].mean(axis=-1) - telemetry.values[..., INLET]
    load = np.nan_to_num(np.interp(rise, (IDLE_RISE, FULL_RISE), (-0.5, 0.5)))
    offset = rng.normal(0, OFFSET, hosts).clip(-WIDEST_OFFSET, WIDEST_OFFSET)
    return NOMINAL + offset - rng.uniform(*DROOP, hosts) * load


def measure(volts: Floats, telemetry: Telemetry, host: int, rng: np.random.Generator) -> Floats:
    """What one host's BMC reports: empty or repeated whenever its real sensors are."""
    step = STEP * telemetry.resolution
    noise = rng.normal(0, NOISE * telemetry.resolution ** 0.5, len(volts))
    readings = hold(np.round((volts + noise) / step) * step, telemetry.repeated[host])
    return np.where(telemetry.present[host], readings.round(3), np.nan)


def add(telemetry: Telemetry, volts: Floats, rng: np.random.Generator) -> Telemetry:
    readings = np.array([measure(row, telemetry, host, rng) for host, row in enumerate(volts)])
    return replace(
        telemetry, header=f"{telemetry.header},{COLUMN}",
        values=np.dstack([telemetry.values, readings]),
        lines=[f"{line},{cell(reading)}"
               for line, reading in zip(telemetry.lines, readings.T.ravel().tolist())])
