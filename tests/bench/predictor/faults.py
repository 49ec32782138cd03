"""Modelled faults, each laid over one host's real readings.

A cooling fault raises the thermal resistance between a CPU and the air, so it multiplies the CPU's
real rise over the inlet. Jobs start and stop underneath as they really did, and an idle host shows
the fault less. The gain is what is left after the fans have answered.

A fault cannot see ahead. Its pace is such that it would be fatal after the planned time if the load
stayed as it was at the onset; a job that starts or ends brings the failure forward or puts it off.
The failure is the first moment at which a CPU reaches 95 C or the rail leaves its band, with the
real readings joined by straight lines. From then on the host reports nothing.

Only the victim's readings change, though some real hosts share their fans with neighbours.
"""

from dataclasses import dataclass

import numpy as np

from . import rail
from .telemetry import CPUS, FANS, INLET, RAIL, Floats, Telemetry, hold

CRITICAL = 95.0
TICK = 10.0  # seconds; the precision of a failure's time
OVERRUN = 2.0  # a fault is followed for this many times its planned duration

# Steady decay; decay that feeds itself; and settling towards a new balance.
BENDS = {"linear": 0, "accelerating": 1, "saturating": -1}

FAN_STEP, FASTEST_FAN = 70.0, 16940.0
# RPM that the BMC adds for its hottest CPU. The real fans do about this, in the routine files up
# to 91 C and on the overheating node at 98 C.
FAN_CURVE = ((77, 82, 87, 92, 98), (0, 400, 1300, 3200, 7800))


@dataclass(frozen=True)
class Course:
    """How a fault grows: from 0 at its onset through 1 after the planned time, and on."""
    onset: float
    planned: float
    curvature: float

    def growth(self, times: Floats) -> Floats:
        age = ((times - self.onset) / self.planned).clip(0, OVERRUN)
        return np.expm1(self.curvature * age) / np.expm1(self.curvature) if self.curvature else age


@dataclass(frozen=True)
class Cooling:
    """What a fault does to the CPUs and fans."""
    shares: Floats  # of the extra thermal resistance, for each CPU
    worst_gain: float  # the most by which this fault can multiply a rise
    fan_steps: Floats  # each fan's relative change of speed at the onset
    fan_drifts: Floats  # and its further change over the planned time


def behind_one_fan(rng: np.random.Generator) -> Floats:
    """The air mixes, so both CPUs suffer from a weak fan, but the nearer one more."""
    return rng.permutation([1.0, rng.uniform(0.4, 1.0)])


def fan_wear(rng: np.random.Generator) -> Cooling:
    """A bearing drags, and one fan loses 40-80% of its speed while the CPUs warm in step. The other
    three still blow, so an idle host survives until its next job."""
    drifts = rng.permutation([-rng.uniform(0.4, 0.8), 0, 0, 0])
    return Cooling(behind_one_fan(rng), 2.5, np.zeros(4), drifts)


def fan_stop(rng: np.random.Generator) -> Cooling:
    """One fan reads 0 from the onset. Half of BMCs then drive the others 10-40% faster at once.
    Air leaks back through the dead fan, and the heat builds up towards a new balance."""
    boost = rng.uniform(0.1, 0.4) * rng.integers(2)
    return Cooling(behind_one_fan(rng), 2.5, rng.permutation([-1, boost, boost, boost]),
                   np.zeros(4))


def lost_contact(rng: np.random.Generator) -> Cooling:
    """Paste dries or a clip lets go under either CPU. The other CPU is untouched, and the fans only
    answer the heat. It can kill even a lightly loaded CPU."""
    return Cooling(rng.permutation([1.0, 0.0]), 4.0, np.zeros(4), np.zeros(4))


def blocked_airflow(rng: np.random.Generator) -> Cooling:
    """Dust or an object starves both CPUs alike, so neither gives the other away. The inlet sensor
    is ahead of the blockage. Fans that move less air turn up to 5% faster, all together."""
    return Cooling(np.ones(2), 3.0, np.zeros(4), np.full(4, rng.uniform(0, 0.05)))


COOLING = {"fan wear": fan_wear, "fan stop": fan_stop, "lost contact": lost_contact,
           "blocked airflow": blocked_airflow}
VOLTAGE = "voltage drift"
KINDS = (*COOLING, VOLTAGE)

# The time of the failure, and the host's rows as they would be if it went on reporting.
Outcome = tuple[float, Floats]


def draw_shape(kind: str, rng: np.random.Generator) -> tuple[str, float]:
    """A shape's name and curvature. A stopped fan is a step, and heat follows a step by slowing."""
    shape = "saturating" if kind == "fan stop" else str(rng.choice(list(BENDS)))
    return shape, BENDS[shape] * rng.uniform(1.5, 3.5)


def between_readings(ticks: Floats, times: Floats, readings: Floats) -> Floats:
    known = ~np.isnan(readings)
    if not known.any():
        return np.full(len(ticks), np.nan)
    return np.interp(ticks, times[known], readings[known], left=np.nan, right=np.nan)


def ticks_of(course: Course, times: Floats) -> Floats:
    """The moments at which to look for the failure. They include the polls, where peaks lie."""
    end = min(course.onset + OVERRUN * course.planned, times[-1])
    polls = times[(times > course.onset) & (times < end)]
    return np.union1d(np.arange(course.onset, end, TICK), polls)


def cool_badly(telemetry: Telemetry, host: int, course: Course, fault: Cooling) -> Outcome | None:
    """None if the host survives."""
    times, rows = telemetry.times, telemetry.values[host]
    ticks = ticks_of(course, times)
    cpus = np.column_stack([between_readings(ticks, times, cpu) for cpu in rows[:, CPUS].T])
    inlet = between_readings(ticks, times, rows[:, INLET])
    exposure = (cpus[0] - inlet[0]) * fault.shares
    if not (exposure > 0).any():
        return None
    severity = ((CRITICAL - cpus[0])[exposure > 0] / exposure[exposure > 0]).min()

    def heat(when: Floats, real: Floats, air: Floats) -> Floats:
        extra = np.minimum(severity * course.growth(when), fault.worst_gain - 1)
        return np.outer(extra, fault.shares) * (real - air[:, None]).clip(0)

    fatal = (cpus + heat(ticks, cpus, inlet) >= CRITICAL).any(axis=1)
    if not fatal.any():
        return None
    added = np.nan_to_num(
        heat(times, rows[:, CPUS], between_readings(times, times, rows[:, INLET])))
    faulted = rows.copy()
    # Rounded down, so that no CPU reads 95 C before it has failed.
    faulted[:, CPUS] += np.floor(added / telemetry.resolution) * telemetry.resolution
    faulted[:, FANS] = fan_speeds(telemetry, rows, faulted, course, fault)
    for sensors in CPUS, FANS:
        faulted[:, sensors] = hold(faulted[:, sensors], telemetry.repeated[host])
    return float(ticks[fatal.argmax()]), faulted


def fan_speeds(telemetry: Telemetry, real: Floats, heated: Floats, course: Course,
               fault: Cooling) -> Floats:
    """The BMC asks more of every fan as the CPUs warm, and each gives what the fault lets it."""
    before, after = (np.interp(np.fmax(*rows[:, CPUS].T), *FAN_CURVE) for rows in (real, heated))
    asked = real[:, FANS] + np.nan_to_num(after - before)[:, None]
    ability = (1 + np.outer(telemetry.times >= course.onset, fault.fan_steps)
               + np.outer(course.growth(telemetry.times), fault.fan_drifts)).clip(0)
    change = np.minimum(asked * ability, np.maximum(real[:, FANS], FASTEST_FAN)) - real[:, FANS]
    step = FAN_STEP * telemetry.resolution
    return (real[:, FANS] + np.round(change / step) * step).clip(0) * (ability > 0)


def drift(telemetry: Telemetry, host: int, course: Course, volts: Floats,
          rng: np.random.Generator) -> Outcome | None:
    """An ageing reference or feedback divider takes the rail up or down, whatever the load.
    `volts` is the host's true rail. None if it stays within its band."""
    ticks = ticks_of(course, telemetry.times)
    healthy = between_readings(ticks, telemetry.times, volts)
    distance = rail.NOMINAL + rng.choice((-1, 1)) * rail.BAND - healthy[0]
    fatal = abs(healthy + distance * course.growth(ticks) - rail.NOMINAL) >= rail.BAND
    if not fatal.any():
        return None
    readings = rail.measure(volts + distance * course.growth(telemetry.times), telemetry, host, rng)
    faulted = telemetry.values[host].copy()
    faulted[:, RAIL] = np.where(telemetry.times >= course.onset, readings, faulted[:, RAIL])
    faulted[:, RAIL] = hold(faulted[:, RAIL], telemetry.repeated[host])
    return float(ticks[fatal.argmax()]), faulted
