"""From alarms to warning times."""

from collections.abc import Sequence

import numpy as np

from .backtest import Alarm, at_level
from .campaign import Fault
from .report import Figures
from .telemetry import HOUR, MINUTE

ENOUGH_WARNING = 10 * MINUTE


def first_alarm(fault: Fault, alarms: list[Alarm]) -> Alarm | None:
    """The victim's first `failing` alarm at or after the onset and before the failure."""
    return min((alarm for alarm in at_level("failing", alarms)
                if alarm["host"] == fault.host and fault.onset <= alarm["time"] < fault.failure),
               key=lambda alarm: alarm["time"], default=None)


def warning(fault: Fault, alarm: Alarm | None) -> float:
    return fault.failure - alarm["time"] if alarm else 0.0


def summarise(faults: Sequence[Fault], warnings: dict[Fault, float]) -> Figures:
    in_time = [warnings[fault] >= ENOUGH_WARNING for fault in faults if fault.duration >= HOUR]
    return {"faults": len(faults), "long_faults": len(in_time),
            "in_time": float(np.mean(in_time)) if in_time else 0.0,
            "median_warning": float(np.median([warnings[fault] for fault in faults]))}


def ratio(median: float, baseline_medians: Sequence[float], interval: float) -> float:
    """A baseline that warns less than one sampling interval ahead is credited with that much."""
    return median / max(*baseline_medians, interval)


def forecast_holds(fault: Fault, alarm: Alarm) -> bool | None:
    """Whether the failure came within the alarm's interval. None if it gave none."""
    if alarm.get("soonest") is None:
        return None
    latest = np.inf if alarm.get("latest") is None else alarm["latest"]
    return bool(alarm["soonest"] <= warning(fault, alarm) <= latest)
