"""`lifeboat backtest` on made-up history. Only readings past a limit are relied on to alarm."""

import json
import lzma
import os
import random
import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest

from standin import until

START = 1587747600  # 2020-04-24 17:00:00 UTC
STEP = 300
HEADER = ["time", "host", "CPU1 Temp", "Inlet Temp", "FAN1", "12V"]


class Backtest:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def write(self, content, name="history.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, **options):
        environment = os.environ | {"G_DEBUG": "fatal-criticals", "G_SLICE": "always-malloc"}
        result = subprocess.run([self.program, "backtest", *arguments], cwd=self.folder,
                                capture_output=True, text=True, env=environment, timeout=60,
                                **options)
        assert result.returncode in (0, 1, 2), result.stderr
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        return result

    def __call__(self, *arguments, **options):
        result = self.run("--json", *arguments, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def refusal(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode != 0 and result.stdout == ""
        return result.stderr


@pytest.fixture
def backtest(programs, tmp_path):
    return Backtest(programs / "lifeboat", tmp_path)


def cluster(hot=None):
    """Four hours of three hosts. `hot` gives the steps at which each has an overheated CPU."""
    hot = {"node2": range(30, 40)} if hot is None else hot
    return [[START + step * STEP, host, 97.5 if step in hot.get(host, ()) else 60.5,
             21, 9100, 12.096]
            for step in range(48) for host in ("node1", "node2", "node3")]


def table(rows=None, header=HEADER, delimiter=",", when=str, number=str, ending="\n"):
    lines = [header, *([when(row[0]), row[1], *map(number, row[2:])] for row in rows or cluster())]
    return "".join(delimiter.join(line) + ending for line in lines)


def dated(pattern, hours=0):
    zone = timezone(timedelta(hours=hours))
    return lambda second: datetime.fromtimestamp(second, zone).strftime(pattern)


def german(number):
    return f"{number:,}".translate(str.maketrans(".,", ",."))


def shuffled(rows):
    return random.Random(1).sample(rows, len(rows))


def failing(report):
    return [alarm for alarm in report["alarms"] if alarm["level"] == "failing"]


def failing_hosts(report):
    return [alarm["host"] for alarm in failing(report)]


def test_one_alarm_for_each_rise_in_order_of_time_and_host(backtest):
    hot = {"node3": range(10, 48), "node1": [*range(10, 15), *range(40, 48)]}
    alarms = failing(backtest(backtest.write(table(shuffled(cluster(hot))))))
    assert [alarm["host"] for alarm in alarms][:2] == ["node1", "node3"]
    assert len([alarm for alarm in alarms if alarm["host"] == "node3"]) == 1
    assert START + 10 * STEP <= alarms[0]["time"] == alarms[1]["time"] <= START + 12 * STEP
    assert "CPU1 Temp" in alarms[0]["reason"]
    assert alarms[1]["until"] is None


def test_the_summary_counts_readings_and_not_gaps(backtest):
    rows = [row for row in cluster({"node2": range(30, 48)})
            if not (row[1] == "node1" and 10 <= (row[0] - START) / STEP < 30)]
    rows[0][2:] = [""] * 4
    rows[1][3] = "NA"
    report = backtest(backtest.write(table(rows)))
    summary, (alarm,) = report["summary"], failing(report)
    assert (summary["hosts"], summary["samples"]) == (3, 4 * len(rows) - 5)
    assert summary["host_days"] == pytest.approx((len(rows) - 1) * STEP / 86400)
    assert summary["episodes"]["failing"] == 1
    assert summary["time_share"]["failing"] * summary["host_days"] * 86400 == pytest.approx(
        summary["to"] - alarm["time"])


def test_rules_of_the_proposed_configuration_apply_by_group(backtest):
    config = backtest.write("""groups = (
        { hosts = "node1"; thresholds = ({ name = "CPU*"; critical_above = 55; }); },
        { hosts = "node2"; thresholds = ({ name = "CPU*"; action = "ignore"; }); });""", "c.cfg")
    history = backtest.write(table())
    assert failing_hosts(backtest(history)) == ["node2"]
    assert failing_hosts(backtest("-c", config, history)) == ["node1"]
    assert "bad.cfg:1:" in backtest.refusal("-c", backtest.write("mod = 1;", "bad.cfg"), history)


def test_a_period_includes_both_ends(backtest):
    history = backtest.write(table())
    report = backtest("--from", "2020-04-24 19:05", "--zone", "+02:00", "--to", str(START + 900),
                      history)
    assert (report["summary"]["from"], report["summary"]["to"]) == (START + 300, START + 900)
    assert "no readings in that period" in backtest.refusal("--from", "2021-01-01", history)


EXPORTS = {
    "byte order mark": "\ufeff" + table(),
    "UTF-16 with tabs": table(delimiter="\t", ending="\r\n").encode("utf-16"),
    "old Mac": table(ending="\r"),
    "no last newline": table().rstrip(),
    "German": table(delimiter=";", number=german, when=dated("%d.%m.%Y %H:%M")),
    "quoted decimal commas": table(number=lambda number: f'"{german(number)}"'),
    "thousands": table(number=lambda number: f'"{number:,}"'),
    "exponents": table(number="{:.6e}".format),
    "padded": table(delimiter=" , "),
    "ISO": table(when=dated("%FT%TZ")),
    "ISO with offset": table(when=dated("%FT%T%z", hours=-5)),
    "ISO without zone": table(when=dated("%F %T")),
    "American": table(when=dated("%m/%d/%Y %I:%M %p")),
    "milliseconds": table(when="{}000".format),
    "title and blank rows": 'Sensors, "time" by host\n\n' + table(ending="\n,,,\n\n"),
    "trailing columns": table(ending=",,\n"),
    "shuffled, with repeats": table(shuffled(cluster() + cluster()[::3])),
    "joined files": table(cluster()[:70]) + table(cluster()[70:]),
    "a row for each reading": table([[*row[:2], *(row[i] if i == kept else "" for i in range(2, 6))]
                                     for row in cluster() for kept in range(2, 6)]),
    "columns reversed": "".join(",".join(line.split(",")[::-1]) + "\n"
                                for line in table().splitlines()),
    "other headings": table(header=["Timestamp (UTC)", "HOSTNAME", *HEADER[2:]]),
    "a host in capitals": table().replace("node2", "NODE2", 5),
    "units in cells": table().replace("60.5,21,9100", "60.5 °C,69.8F,9100 RPM"),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_exports_give_what_the_clean_file_gives(backtest, export):
    clean = backtest(backtest.write(table(), "clean.csv"))
    assert failing_hosts(clean) == ["node2"]
    assert backtest(backtest.write(EXPORTS[export])) == clean


def test_several_files_and_standard_input_make_one_table(backtest):
    rows = cluster()
    early = backtest.write(table([row[:4] for row in rows[:99]], HEADER[:4]), "early.csv")
    late = backtest.write(table([row[:4] for row in rows[99:]], HEADER[:4]), "late.csv")
    rest = table([row[:2] + row[4:] for row in rows], HEADER[:2] + HEADER[4:])
    assert backtest(late, "-", early, input=rest) == backtest(backtest.write(table()))


def test_names_that_start_with_a_number_do_not_choose_the_decimal_mark(backtest):
    rows = [[*row[:2], "2.5in", *map(german, row[2:]), "4.17"] for row in cluster()]
    history = backtest.write(table(rows, [*HEADER[:2], "disk", *HEADER[2:], "xen"], ";"))
    assert backtest(history)["alarms"] == backtest(backtest.write(table(), "clean.csv"))["alarms"]


def test_text_columns_are_left_out(backtest):
    clean = backtest(backtest.write(table(), "clean.csv"))
    rows = [[*row, '19" rack', "idle" if i % 7 == 3 else 4711, '"two,\nlines"']
            for i, row in enumerate(cluster())]
    report = backtest(backtest.write(table(rows, [*HEADER, "rack", "job", "note"])))
    assert (report["alarms"], report["summary"]) == (clean["alarms"], clean["summary"])
    assert [column["name"] for column in report["columns"] if column["read_as"] == "text"] == [
        "job", "note", "rack"]
    assert len(report["warnings"]) == 1 and "history.csv:8: the column job" in report["warnings"][0]


@pytest.mark.parametrize("name, healthy, critical, kind", [
    ("cpu_temp_f", 140, 203, None),
    ("P1 Therm Margin", -30, 2, None),
    ("T1", 140, 203, "t?=cpu:F"),
    ("CPU Margin", 30, -2, "*margin=headroom"),
])
def test_default_limits_hold_in_any_unit(backtest, name, healthy, critical, kind):
    rows = [[*row[:2], critical if row[2] > 95 else healthy] for row in cluster()]
    history = backtest.write(table(rows, ["time", "host", name]))
    assert failing_hosts(backtest(history, *(["--kind", kind] if kind else []))) == ["node2"]


def test_a_kind_can_be_corrected(backtest):
    history = backtest.write(table())
    assert failing(backtest("--kind", "cpu1*=ignore", history)) == []
    assert "matches no column" in backtest.refusal("--kind", "cpu9*=ignore", history)
    assert "not a kind" in backtest.refusal("--kind", "FAN1=blower", history)
    assert "not a unit" in backtest.refusal("--kind", "FAN1=fan:F", history)


REFUSALS = {
    "2: '03/04/2020 10:00' may have the day or the month": "time,host,x\n03/04/2020 10:00,a,1",
    "3: '04/14/2020' does not have the day first": "time,host,x\n13/04/2020,a,1\n04/14/2020,a,1",
    "2: 1,234 may have decimals or thousands": 'time,host,x\n1,a,"1,234"',
    "3: 1.234 may have decimals or thousands": "time;host;x\n1;a;7\n2;a;1.234",
    "3: 2,5 does not go with the decimal point": "time;host;12V\n1;a;1.5\n2;a;2,5",
    "2: 43945.75 looks like a spreadsheet's count of days": "time,host,x\n43945.75,a,1",
    "3: 'hot' is not a reading of cpu_temp": "time,host,cpu_temp\n1,a,50\n2,a,hot",
    "2 and history.csv:4: a has different readings of x": "time,host,x\n1,a,1\n2,a,1\n1,a,2",
    "2: the row has 4 cells, but the header on line 1 has 3": "time,host,x\n1,a,1,5",
    "2: the row has 3 cells, but the header on line 1 has 4": "time,host,x,y\n1,a,1",
    "2: a quote is not closed": 'time,host,x,y\n1,a,1,"p\n2,a,1,"q"\n',
    "2: the row names no host": "time,host,x\n1,,1",
    "2: the row has no time": "time,host,x\n,a,1",
    "1: no header names the columns 'time' and 'host'": "time,x\n1,1",
    "1: the header names no sensor": "time,host\n1,a",
    "1: 'Temp \ufffdC' is not UTF-8": "time,host,Temp °C\n1,a,1".encode("cp1252"),
    "1: this is not UTF-8 text": lzma.compress(table().encode()),
    "1: the row is over the limit of 2050 columns": "time,host" + ",x" * 2049,
    "2: the line is over the limit of 1 MiB": "time,host,x\n1,a," + "1" * (8 << 20),
    "2: the name 'aaa": "time,host,x\n1," + "a" * 256 + ",1",
    "100002: this is over the limit of 100000 hosts":
        "time,host,x\n" + "".join(f"1,n{n},1\n" for n in range(100001)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_the_line_and_the_cause(backtest, message):
    assert backtest.refusal(backtest.write(REFUSALS[message])).startswith("history.csv:" + message)


def test_doubts_are_settled_by_a_later_row_or_by_an_option(backtest):
    config = backtest.write('thresholds = ({ name = "x"; critical_above = 1000; });', "c.cfg")
    doubtful = "time;host;x\n" + "".join(f"03/04/2020 10:0{n};a;1.234\n" for n in range(5))
    settled = backtest("-c", config, backtest.write(doubtful + "13/04/2020 10:00;b;0,5"))
    told = backtest("-c", config, "--dates", "dmy", "--decimal", "comma", backtest.write(doubtful))
    assert failing_hosts(settled) == ["a"] and settled["alarms"] == told["alarms"]
    assert dated("%F")(told["summary"]["from"]) == "2020-04-03"
    other = backtest("-c", config, "--dates", "mdy", "--decimal", "point", "history.csv")
    assert failing(other) == [] and dated("%F")(other["summary"]["from"]) == "2020-03-04"

    latin = backtest.write("time,host,Temp °F\n1,a,1".encode("cp1252"))
    assert backtest("--encoding", "windows-1252", latin)["columns"][0]["unit"] == "F"


def test_plain_output_explains_columns_and_keeps_names_as_text(backtest):
    history = backtest.write(table().replace("node2", '"\x1b[2Jnode\n2"'))
    lines = [" ".join(line.split()) for line in backtest.run(history).stdout.splitlines()]
    assert "FAN1 fan RPM" in lines
    assert any(line.startswith("CPU1 Temp cpu C critical at 95 C") for line in lines)
    assert any("[2Jnode 2 failing" in line for line in lines) and "\x1b" not in "".join(lines)
    assert failing_hosts(backtest(history)) == ["\x1b[2Jnode\n2"]


def test_alarms_are_scored_against_failures(backtest):
    history = backtest.write(table(cluster({"node1": range(5, 48), "node2": range(30, 48)})))
    raised = {alarm["host"]: alarm["time"] for alarm in failing(backtest(history))}
    end = START + 47 * STEP
    failures = backtest.write(f"""Node;Start;Cause
        NODE2;{dated("%F %T")(end)};fan
        node2;{end};listed twice
        node1;{end + STEP};just after the last reading
        node3;{end};no warning
        node3;{START - 1};too early
        node3;{end + 7200};too late
        node9;{end};no such host""", "failures.csv")

    score = backtest("--failures", failures, history)["score"]
    warnings = [end - raised["node2"], end + STEP - raised["node1"]]
    assert (score["precision"], score["recall"]) == (1, pytest.approx(2 / 3))
    assert [each["warning"] for each in score["failures"] if each["warning"]] == warnings
    assert score["median_warning"] == sum(warnings) / 2
    assert (score["missed"], score["outside_history"], score["unknown_host"]) == (1, 2, 1)

    score = backtest("--failures", failures, "--window", "2h", history)["score"]
    assert (score["window"], score["precision"], score["predicted"]) == (7200, 0.5, 1)
    assert "1 on unknown hosts, 2 outside" in backtest.run("--failures", failures, history).stdout


def test_an_alarm_counts_for_one_failure_only(backtest):
    failures = f"time,host\n{START + 40 * STEP},node2\n{START + 45 * STEP},node2\n"
    score = backtest("--failures", backtest.write(failures, "f.csv"), backtest.write(table()))
    assert [each["outcome"] for each in score["score"]["failures"]] == ["predicted", "missed"]


def make_rrd(path, sources, archives, step, rows):
    """Row n covers the nth step after START."""
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["rrdtool", "create", path, "--start", str(START), "--step", str(step),
                    *(f"DS:{name}:GAUGE:{8 * step}:U:U" for name in sources),
                    *(f"RRA:{archive}" for archive in archives)], check=True)
    subprocess.run(["rrdtool", "update", path,
                    *(f"{START + (n + 1) * step}:{row}" for n, row in enumerate(rows))], check=True)


def make_metric(path, values):
    """The last 10 minutes at 15 s, the last hour at 1 minute, and a day at 10 minutes."""
    archives = ["AVERAGE:0.5:40:144", "AVERAGE:0.5:1:40", "AVERAGE:0.5:4:60"]
    make_rrd(path, ["sum"], archives, 15, values)


def test_a_gmetad_tree_is_read_from_the_finest_archives(backtest, tmp_path):
    rrds, steps = tmp_path / "rrds", 4 * 240
    make_metric(rrds / "hpc/old/cpu_temp.rrd", [60] * 200 + [99] * 200 + [60] * (steps - 400))
    make_metric(rrds / "hpc/new/cpu_temp.rrd", [60] * (steps - 10) + [99] * 3 + [60] * 7)
    make_metric(rrds / "hpc/new/load_one.rrd", [1] * steps)
    make_metric(rrds / "hpc/well/cpu_temp_f.rrd", [140] * steps)
    for folder in (rrds, rrds / "hpc"):
        make_metric(folder / "__SummaryInfo__/cpu_temp.rrd", [180] * steps)

    report = backtest("rrds")
    assert failing_hosts(report) == ["old", "new"] and report["warnings"] == []
    assert report["summary"]["samples"] == 4 * (40 + 50 + 18)
    assert report["summary"]["host_days"] == pytest.approx(3 * 4 / 24)
    assert backtest("rrds/hpc") == report
    assert failing_hosts(backtest("--to", str(START + 3 * 3600), "rrds")) == ["old"]
    assert backtest("--from", str(START + 4 * 3600 - 30), "rrds")["summary"]["samples"] == 4 * 3


def test_metrics_that_end_at_different_times_keep_their_own_archives(backtest, tmp_path):
    make_metric(tmp_path / "a/stopped.rrd", [1] * 240)
    make_metric(tmp_path / "a/running.rrd", [1] * 960)
    assert backtest("a")["summary"]["samples"] == (40 + 50) + (40 + 50 + 18)


def test_bad_files_in_a_tree_are_named(backtest, tmp_path):
    make_metric(tmp_path / "rrds/one/a/load_one.rrd", [1] * 40)
    whole = (tmp_path / "rrds/one/a/load_one.rrd").read_bytes()
    (tmp_path / "rrds/one/a/cut.rrd").write_bytes(whole[:-100])
    (tmp_path / "rrds/one/a/zeros.rrd").write_bytes(bytes(len(whole)))
    report = backtest("rrds")
    assert report["summary"]["samples"] == 40
    assert ["cut.rrd" in report["warnings"][0], "zeros.rrd" in report["warnings"][1]] == [True] * 2

    make_metric(tmp_path / "rrds/two/a/load_one.rrd", [1] * 40)
    assert "a is both in rrds/one/a and in rrds/two/a" in backtest.refusal("rrds")
    (tmp_path / "empty").mkdir()
    assert "holds no RRD files" in backtest.refusal("empty")


def make_series(folder, masks, **description):
    """One discrete sensor, of which only the last 20 readings are in the finest archive."""
    archives = ["AVERAGE:0.99:1:20", *(f"{cf}:0.99:2:500" for cf in ("MIN", "AVERAGE", "MAX"))]
    make_rrd(folder / "ipmi-1.rrd", ["PSU"], archives, 60, masks)
    series = {"ds": "PSU", "key": "1", "name": "PSU", "kind": "power_supply", "unit": ""}
    (folder / "index.json").write_text(json.dumps({"version": 1, "host": folder.name, "files": [
        {"file": "ipmi-1.rrd", "source": "ipmi", "series": [series | description]}]}))


def test_the_mean_of_harmless_masks_is_no_alarm(backtest, tmp_path):
    states = {"warn": 0, "critical": 2, "names": ["present", "failed", "standby"]}
    make_series(tmp_path / "series/flapping", [1, 5] * 50 + [1] * 10 + [3] + [5] * 9, states=states)
    make_series(tmp_path / "series/broken", [1] * 20 + [3] * 20 + [1] * 80, states=states)
    config = backtest.write('thresholds = ({ name = "PSU"; persistence = 1; });', "c.cfg")
    (alarm,) = backtest("-c", config, "series")["alarms"]
    assert alarm["host"] == "broken" and "failed" in alarm["reason"]


def test_an_old_or_damaged_index_is_told_of_and_left_alone(backtest, tmp_path):
    make_series(tmp_path / "series/old", [3] * 20)
    make_series(tmp_path / "series/damaged", [3] * 20)
    (tmp_path / "series/damaged/index.json").write_text("{")
    report = backtest("series")
    assert (report["summary"]["hosts"], report["alarms"]) == (1, [])
    assert "damaged/index.json" in report["warnings"][0]
    assert "without their BMC's limits" in report["warnings"][1]
    assert (tmp_path / "series/damaged/index.json").read_text() == "{"


def test_a_controllers_series_are_judged_by_the_bmcs_limits_and_states(backtest, site, add_server):
    site.configure('mode = "advise";')
    site.start_controller()
    sagging, unplugged, _ = (add_server(name) for name in ("sagging", "unplugged", "well"))
    site.wait_until_ready()
    sagging.bmc.set_reading("12V", 10.2)
    unplugged.bmc.set_bit("PSU1 Status", 1)
    changed = time.time()

    def stored():
        result = backtest.run("--json", "state")
        report = json.loads(result.stdout)
        return result.returncode == 0 and report["summary"]["to"] > changed + 8 and report
    report = until("the readings to be stored", stored)
    reasons = {alarm["host"]: (alarm["level"], alarm["reason"]) for alarm in report["alarms"]}
    assert set(reasons) == {"sagging", "unplugged"} and report["warnings"] == []
    assert reasons["sagging"][0] == "failing" and "10.8" in reasons["sagging"][1]
    view = site.host_view(unplugged)
    assert reasons["unplugged"] == (view["health"], view["reason"])


def test_real_files_are_read(backtest, shared_data, tmp_path):
    overheat = shared_data / "sensors/quanah-2018-09-26-overheat.csv.xz"
    assert "compute-3-13" in failing_hosts(
        backtest(backtest.write(lzma.decompress(overheat.read_bytes()))))
    (tmp_path / "host").mkdir()
    (tmp_path / "host/load_one.rrd").symlink_to(shared_data / "ganglia/load_one.rrd")
    assert backtest("host")["summary"]["samples"] > 244
