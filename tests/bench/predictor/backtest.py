"""Runs `lifeboat backtest` with the shipped defaults."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .telemetry import Floats, Telemetry

Alarm = dict[str, Any]


@dataclass(frozen=True)
class Backtest:
    build: Path
    scratch: Path

    def command(self, telemetry: Telemetry, changed: dict[int, Floats] | None = None) -> list[str]:
        """Writes the CSV, which lasts until the next call."""
        csv = telemetry.write(self.scratch / "readings.csv", changed)
        return [str(self.build / "lifeboat"), "backtest", "--json", str(csv)]

    def replay(self, telemetry: Telemetry, changed: dict[int, Floats] | None = None) -> Any:
        return json.loads(subprocess.check_output(self.command(telemetry, changed)))


def at_level(level: str, alarms: list[Alarm]) -> list[Alarm]:
    return [alarm for alarm in alarms if alarm["level"] == level]
