"""The baselines: a threshold, and Prometheus's `predict_linear`, each with a `for` duration."""

from dataclasses import dataclass

import numpy as np

from . import rail
from .telemetry import CPUS, MINUTE, RAIL, Floats

CPU, VOLTS = "CPU", "rail"


@dataclass(frozen=True)
class Rule:
    """Fires while the signal, projected `horizon` ahead, has been above `limit` for `wait`.
    With no window it is a plain threshold. Times are seconds."""
    signal: str
    window: float
    horizon: float
    wait: float
    limit: float = np.inf

    def levels(self, times: Floats, rows: Floats) -> Floats:
        """By host and poll: the rule fires wherever this is above its limit."""
        value, slope = fit(times, series(self.signal, rows), self.window)
        return sustained(times, project(self.signal, value, slope, self.horizon), self.wait)

    def __str__(self) -> str:
        words = (f"CPU above {self.limit:.2f} C" if self.signal == CPU
                 else f"rail over {self.limit:.3f} V off")
        if self.window:
            words += (f" in {self.horizon / MINUTE:g} min"
                      f" by a line through {self.window / MINUTE:g} min")
        return f"{words}, for {self.wait / MINUTE:g} min"


def series(signal: str, rows: Floats) -> Floats:
    """By sensor, host and poll."""
    chosen = rows[..., CPUS] if signal == CPU else rows[..., [RAIL]] - rail.NOMINAL
    return np.ascontiguousarray(np.moveaxis(chosen, -1, 0))


def fit(times: Floats, values: Floats, window: float) -> tuple[Floats, Floats]:
    """At each poll, the present value and the slope of the least-squares line through the readings
    of the last `window` seconds. A window spans two polls at least, as a site that polls slowly
    would make it. NaN without a present reading and an earlier one."""
    if not window:
        return values, np.zeros_like(values)
    first = np.minimum(np.searchsorted(times, times - window), np.arange(len(times)) - 1).clip(0)
    known = ~np.isnan(values)

    def total(terms: Floats) -> Floats:
        running = np.cumsum(np.insert(terms, 0, 0, axis=-1), axis=-1)
        return running[..., 1:] - running[..., first]

    elapsed = times - times[0]
    x, y = known * elapsed, np.nan_to_num(values)
    count = total(known.astype(float))
    count[(count < 2) | ~known] = np.nan
    sum_x, sum_y = total(x), total(y)
    slope = (count * total(x * y) - sum_x * sum_y) / (count * total(x * x) - sum_x ** 2)
    return (sum_y - slope * sum_x) / count + slope * elapsed, slope


def project(signal: str, value: Floats, slope: Floats, horizon: float) -> Floats:
    """By host and poll: the worst of its sensors, `horizon` ahead; -inf if there is none."""
    ahead = value + slope * horizon
    # Rounding keeps a level that equals a limit from passing it by floating-point error.
    worst = np.fmax.reduce(ahead if signal == CPU else abs(ahead)).round(6)
    return np.fmax(worst, -np.inf)


def sustained(times: Floats, levels: Floats, wait: float) -> Floats:
    """The lowest level since the last poll that is at least `wait` old, as `for` demands."""
    polls = np.arange(len(times))
    reach = polls - (np.searchsorted(times, times - wait, side="right") - 1)
    lowest = levels.copy()
    for back in range(1, min(reach.max() + 1, len(times))):
        np.minimum(lowest[:, back:], levels[:, :-back], out=lowest[:, back:],
                   where=reach[back:] >= back)
    lowest[:, reach > polls] = -np.inf
    return lowest
