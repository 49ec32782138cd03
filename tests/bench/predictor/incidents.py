"""The two real incidents: an overheating node, and a failure of the chilled water."""

import numpy as np

from . import report, telemetry
from .backtest import at_level
from .experiment import Experiment
from .report import Figures
from .telemetry import MINUTE

HOT_NODE = "compute-3-13"
WATER_FAILED = 1553182500  # the last poll before the mean inlet temperature rises
MOST_DELAY = 15 * MINUTE
MOST_EMPTIED = 4  # 1% of the hosts; only a failing host is emptied


def overheat(experiment: Experiment) -> Figures:
    file = telemetry.load(experiment.data, telemetry.OVERHEAT)
    result = experiment.backtest.replay(file)
    readings = file.times[file.present[file.hosts.index(HOT_NODE)]]
    failing = [alarm["time"] for alarm in at_level("failing", result["alarms"])
               if alarm["host"] == HOT_NODE]
    others = [alarm for alarm in result["alarms"] if alarm["host"] != HOT_NODE]
    return {"failing_at_reading": int(np.searchsorted(readings, min(failing))) + 1
            if failing else None,
            "others_failing": len(at_level("failing", others)),
            "others_suspect": len(at_level("suspect", others)),
            "room_events": len(result["room_events"])}


def chilled_water(experiment: Experiment) -> Figures:
    result = experiment.backtest.replay(telemetry.load(experiment.data, telemetry.CHILLED_WATER))
    return {"room_event_delays": [event["time"] - WATER_FAILED for event in result["room_events"]],
            **{f"hosts_{level}": len({alarm["host"] for alarm in at_level(level, result["alarms"])})
               for level in ("failing", "suspect")}}


def measure(experiment: Experiment) -> Figures:
    report.heading("Real incidents")
    node, room = overheat(experiment), chilled_water(experiment)
    print(f"Overheating node: other hosts raised {node['others_failing']} failing and"
          f" {node['others_suspect']} suspect alarms; {node['room_events']} room events")
    print(f"Chilled water: {room['hosts_failing']} hosts became failing and"
          f" {room['hosts_suspect']} suspect")
    reading, delays = node["failing_at_reading"], room["room_event_delays"]
    met = report.targets(
        (f"{HOT_NODE} is failing by its reading number", reading or "never", "<= 2",
         reading in (1, 2)),
        ("room events for the chilled water", len(delays), "1", len(delays) == 1),
        ("delay of the first", f"{min(delays) / MINUTE:.0f} min" if delays else "none",
         f"0 to {MOST_DELAY // MINUTE} min", bool(delays) and 0 <= min(delays) <= MOST_DELAY),
        ("hosts whose guests it would move", room["hosts_failing"], f"<= {MOST_EMPTIED}",
         room["hosts_failing"] <= MOST_EMPTIED))
    return {"met": met, "overheat": node, "chilled_water": room}
