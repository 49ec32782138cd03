"""`lifeboat-dom0d --probe` against ipmi_sim, gmond, real inventories and real dumps."""

import gzip
import hashlib
import json
import re
import select
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lab import inventory
from lab.bmc import Bmc
from lab.gmond import Gmond

LOOPBACK = "127.0.0.1"
LIMITS = ("critical_below", "warn_below", "warn_above", "critical_above")
INVENTORIES = ("dell_c6320", "dell_r630", "dell_r730", "dell_r730xd", "quanta_d51", "s2600kp",
               "s2600tp")
DUMPS = ("gmetad-3.7.1.xml", "gmond-3.1.7-telnet.txt", "gmond-3.7.1.xml", "gmond-3.7.2-5hosts.xml")

# IPMI commands, as (network function, command).
GET_AUTHENTICATION_CAPABILITIES = (0x06, 0x38)
GET_SENSOR_THRESHOLDS = (0x04, 0x27)
GET_SENSOR_READING = (0x04, 0x2D)
GET_SDR = (0x0A, 0x23)
GET_SEL_ENTRY = (0x0A, 0x43)
SESSION_COMMANDS = {(0x06, command) for command in (0x38, 0x39, 0x3A, 0x3B, 0x3C)}
READING_COMMANDS = {
    GET_SENSOR_THRESHOLDS, GET_SENSOR_READING, GET_SDR, GET_SEL_ENTRY,
    (0x06, 0x01), (0x06, 0x08), (0x06, 0x37), (0x06, 0x42),  # device id, GUIDs, channels
    (0x0A, 0x20), (0x0A, 0x22), (0x04, 0x20), (0x04, 0x21), (0x04, 0x22),  # sensor records
}
SEND_MESSAGE = (0x06, 0x34)
BROADCAST = b"\0"
BUSY = b"\xc0"


@dataclass
class Report:
    sensors: list
    errors: str
    seconds: float

    def __getitem__(self, name):
        [sensor] = [sensor for sensor in self.sensors if sensor["name"] == name]
        return sensor


@pytest.fixture
def run_probe(programs, tmp_path):
    def run(settings, *options):
        path = tmp_path / "dom0d.cfg"
        path.write_text(settings)
        return subprocess.run([programs / "lifeboat-dom0d", "--probe", *options, "-c", path],
                              capture_output=True, text=True, timeout=60)
    return run


@pytest.fixture
def probe(run_probe):
    def run(settings):
        start = time.monotonic()
        result = run_probe(settings, "--json")
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        printed = json.loads(result.stdout)
        assert result.returncode == (1 if printed["faults"] else 0)
        assert all(fault["text"] in result.stderr for fault in printed["faults"])
        return Report(printed["sensors"], result.stderr, time.monotonic() - start)
    return run


# ---- IPMI ----


@pytest.fixture
def bmc(tmp_path):
    with Bmc(tmp_path / "bmc") as running:
        yield running


@pytest.fixture(params=INVENTORIES)
def real_bmc(request, shared_data, tmp_path):
    with Bmc(tmp_path / "bmc", sensors=shared_data / "bmc" / f"{request.param}.emu") as running:
        yield running


def ipmi_settings(bmc, port=None, timeout=30):
    return (f'ipmi = {{ interface = "lan"; address = "{LOOPBACK}"; port = {port or bmc.port}; '
            f'user = "{bmc.user}"; password_file = "{bmc.password_file}"; timeout = {timeout}; }};')


class Relay:
    """Makes a BMC one that knows only IPMI 1.5, whose commands can be watched and answered.

    `edit` is given each command and its reply, from the completion code on. It returns the reply
    to pass on, or None to lose it.
    """

    MD5, SESSION_HEADER, PASSWORD_SIZE = 2, 13, 16

    def __init__(self, bmc, edit=lambda command, reply: reply):
        self.commands = []
        self._edit = edit
        self._password = bmc.password.encode().ljust(self.PASSWORD_SIZE, b"\0")
        self._bmc = (LOOPBACK, bmc.port)
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 0))
        self.port = self._socket.getsockname()[1]
        self._running = True
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self._socket.close()

    def _run(self):
        client = None
        while self._running:
            if not select.select([self._socket], [], [], 0.05)[0]:
                continue
            packet, sender = self._socket.recvfrom(1024)
            header = packet[:self.SESSION_HEADER]
            message = packet[self.SESSION_HEADER + (17 if header[4] == self.MD5 else 1):]
            if sender != self._bmc:
                client = sender
                self._note(message)
                self._socket.sendto(packet, self._bmc)
            elif (reply := self._reply(message)) is not None:
                self._socket.sendto(self._pack(header, message[:6] + reply), client)

    def _note(self, message):
        command = (message[1] >> 2, message[5])
        if command == SEND_MESSAGE:
            self._note(message[7:].removeprefix(BROADCAST))
        else:
            self.commands.append(command)

    def _reply(self, message):
        command, reply = (message[1] >> 2 & ~1, message[5]), message[6:-1]
        if command == GET_AUTHENTICATION_CAPABILITIES:
            reply = bytes([*reply[:2], reply[2] & 0x7F, reply[3], 0, *reply[5:]])
        return self._edit(command, reply)

    def _pack(self, header, message):
        message += bytes([-sum(message[3:]) & 0xFF])
        if header[4] == self.MD5:
            sequence, session = header[5:9], header[9:13]
            signed = self._password + session + message + sequence + self._password
            header += hashlib.md5(signed).digest()
        return header + bytes([len(message)]) + message


def answer(command, reply, times=1000):
    """An edit for Relay: the first `times` replies to `command` become `reply`."""
    replies = iter([reply] * times)
    return lambda asked, true_reply: next(replies, true_reply) if asked == command else true_reply


def ipmitool_sensors(bmc):
    table = subprocess.run(
        ["ipmitool", "-I", "lanplus", "-C", "3", "-H", LOOPBACK, "-p", str(bmc.port),
         "-U", bmc.user, "-f", bmc.password_file, "sensor"],
        capture_output=True, text=True, check=True, timeout=60).stdout
    return [[cell.strip() for cell in line.split("|")] for line in table.splitlines()]


def analogue_row(cells):
    """ipmitool's row in the probe's terms: name, value and LIMITS."""
    value, lnr, lcr, lnc, unc, ucr, unr = (None if cell == "na" else float(cell)
                                           for cell in (cells[1], *cells[4:]))
    return cells[0], value, lnr if lcr is None else lcr, lnc, unc, unr if ucr is None else ucr


def test_real_inventory_agrees_with_ipmitool(probe, real_bmc):
    sensors = probe(ipmi_settings(real_bmc)).sensors
    rows = ipmitool_sensors(real_bmc)

    expected = Counter(analogue_row(cells) for cells in rows if cells[2] != "discrete")
    found = Counter(
        (sensor["name"], *(sensor[key] and round(sensor[key], 3) for key in ("value", *LIMITS)))
        for sensor in sensors if "states" not in sensor)
    assert len(expected) >= 8
    assert found == expected
    # Where one record stands for several sensors, ipmitool lists the first, with no number.
    assert all(any(sensor["name"].startswith(cells[0]) for sensor in sensors) for cells in rows)
    assert len({sensor["key"] for sensor in sensors}) == len(sensors)
    assert [sensor for sensor in sensors
            if "states" in sensor and sensor["status"] == "critical"] == []


def test_nothing_is_written_to_a_real_inventory(probe, real_bmc):
    with Relay(real_bmc) as relay:
        settings = ipmi_settings(real_bmc, relay.port)
        assert probe(settings).sensors
        assert probe(settings.replace("{", "{ scan_ipmb = true;")).sensors
    assert {GET_SENSOR_READING, GET_SEL_ENTRY} <= set(relay.commands)
    assert set(relay.commands) <= SESSION_COMMANDS | READING_COMMANDS


def test_sensors_have_kind_unit_and_limits(probe, bmc):
    report = probe(ipmi_settings(bmc))
    described = {name: tuple(report[name][key] for key in ("kind", "unit", "value", *LIMITS))
                 for name in ("CPU1 Temp", "Fan1", "12V", "Power")}
    assert described == {
        "CPU1 Temp": ("temperature", "C", 55, None, None, 85, 95),
        "Fan1": ("fan", "RPM", 6000, 800, 1500, None, None),
        "12V": ("voltage", "V", 12, 10.8, 11.4, 12.6, 13.2),
        "Power": ("power", "W", 280, None, None, 800, 900),
    }
    assert {(sensor["source"], sensor["status"]) for sensor in report.sensors} == {("ipmi", "ok")}


def test_sensors_that_share_a_name_stay_apart(probe, bmc):
    assert {sensor["key"]: sensor["value"] for sensor in probe(ipmi_settings(bmc)).sensors
            if sensor["name"] == "DIMM Temp"} == {"0.20.0.0a": 38, "0.20.0.0b": 41}


def test_states_have_names_and_severities(probe, bmc):
    bmc.set_bit("PSU1 Status", inventory.PSU_FAILED)
    bmc.set_bit("PSU Redundancy", inventory.FULLY_REDUNDANT, False)
    bmc.set_bit("PSU Redundancy", inventory.REDUNDANCY_LOST)
    report = probe(ipmi_settings(bmc))
    assert [[report[name][key] for key in ("kind", "value", "status", "states")]
            for name in ("PSU1 Status", "PSU Redundancy")] == [
        ["power_supply", 3, "critical", ["presence detected", "failure detected"]],
        ["power_supply", 2, "warn", ["redundancy lost"]],
    ]


def test_an_unscanned_sensor_is_absent_and_zero_is_zero(probe, bmc):
    bmc.set_available("Fan1", False)
    bmc.set_reading("Fan2", 0)
    report = probe(ipmi_settings(bmc))
    assert (report["Fan1"]["value"], report["Fan2"]["value"]) == (None, 0)


@pytest.mark.parametrize("reply", [b"\0\x37\xe0\0\0", b"\xcb", b"\0\x37"],
                         ids=["flagged unavailable", "not present", "short"])
def test_an_unavailable_reading_is_absent(probe, bmc, reply):
    with Relay(bmc, answer(GET_SENSOR_READING, reply)) as relay:
        sensors = probe(ipmi_settings(bmc, relay.port)).sensors
    assert [sensor["value"] for sensor in sensors] == [None] * len(inventory.SERVER)


@pytest.mark.parametrize("times, value", [(1, 55), (2, None)])
def test_a_busy_reply_removes_no_sensor(probe, bmc, times, value):
    with Relay(bmc, answer(GET_SENSOR_READING, BUSY, times)) as relay:
        report = probe(ipmi_settings(bmc, relay.port))
    assert (report["CPU1 Temp"]["value"], report["CPU2 Temp"]["value"]) == (value, 53)


def test_non_recoverable_stands_in_for_critical(probe, bmc):
    no_critical = bytes([0, 0b101000, 0, 0, 0, 70, 0, 99])
    with Relay(bmc, answer(GET_SENSOR_THRESHOLDS, no_critical)) as relay:
        sensor = probe(ipmi_settings(bmc, relay.port))["CPU1 Temp"]
    assert [sensor[key] for key in LIMITS] == [None, None, 70, 99]


@pytest.mark.parametrize("reply", [b"\xc1", bytes(8)], ids=["refused", "none readable"])
def test_fixed_limits_come_from_the_record(probe, tmp_path, reply):
    readable, fixed = "0x63 0x44", "0x63 0x4c"  # a record's initialization and capabilities
    commands = tmp_path / "fixed.emu"
    commands.write_text(inventory.to_commands(inventory.SERVER).replace(readable, fixed))
    with (Bmc(tmp_path / "bmc", sensors=commands) as bmc,
          Relay(bmc, answer(GET_SENSOR_THRESHOLDS, reply)) as relay):
        sensor = probe(ipmi_settings(bmc, relay.port))["CPU1 Temp"]
    assert [sensor[key] for key in LIMITS] == [None, None, 85, 95]


def test_a_long_event_log_costs_one_question(probe, bmc):
    for _ in range(100):
        bmc.add_event(inventory.SensorType.MEMORY, 0)
    with Relay(bmc) as relay:
        probe(ipmi_settings(bmc, relay.port))
    assert relay.commands.count(GET_SEL_ENTRY) == 1


def test_a_hung_bmc_is_a_fault_and_spares_the_other_source(probe, bmc):
    bmc.freeze()
    with serve(dump(host_entry("node6"))) as port:
        report = probe(ipmi_settings(bmc, timeout=0.5) + gmond_settings(port))
    assert f"BMC at {LOOPBACK} port {bmc.port}: no answer within 0.5 s" in report.errors
    assert report.seconds < 5
    assert report["load_one"]["value"] == 1.5


@pytest.mark.parametrize("command", [GET_SDR, GET_SEL_ENTRY, GET_SENSOR_READING])
def test_a_bmc_may_hang_at_any_stage(probe, bmc, command):
    with Relay(bmc, answer(command, None)) as relay:
        report = probe(ipmi_settings(bmc, relay.port, timeout=0.5))
    assert "0.5 s" in report.errors and report.seconds < 5
    assert report.sensors == []


def test_refused_sensor_records_are_a_fault(probe, bmc):
    with Relay(bmc, answer(GET_SDR, BUSY)) as relay:
        report = probe(ipmi_settings(bmc, relay.port))
    assert "did not hand over its sensor records" in report.errors


@pytest.mark.parametrize("version", ["1.5", "2.0"])
def test_a_wrong_password_is_named_but_not_shown(probe, bmc, version):
    bmc.password_file.write_text("not-the-one\n")
    with ExitStack() as stack:
        port = stack.enter_context(Relay(bmc)).port if version == "1.5" else bmc.port
        errors = probe(ipmi_settings(bmc, port, timeout=1)).errors
    assert "check the user and password" in errors
    assert "not-the-one" not in errors


@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_the_password_file_may_end_in_any_way(probe, bmc, ending):
    bmc.password_file.write_bytes((bmc.password + ending).encode())
    assert probe(ipmi_settings(bmc))["Fan1"]["value"] == 6000


def test_a_missing_password_file_is_named(probe, bmc):
    bmc.password_file.unlink()
    assert str(bmc.password_file) in probe(ipmi_settings(bmc)).errors


def test_a_missing_device_is_named(probe):
    assert not Path("/dev/ipmi99").exists()
    assert "/dev/ipmi99: no such device" in probe("ipmi = { device = 99; };").errors


# ---- gmond ----


def gmond_settings(port, host="node6", timeout=30):
    return (f'gmond = {{ address = "{LOOPBACK}"; port = {port}; host = "{host}"; '
            f'timeout = {timeout}; }};')


def host_entry(name, metric="load_one", count=1):
    line = (f'<METRIC NAME="{metric}" VAL="1.5" TYPE="float" UNITS=" " TN="3" TMAX="70" DMAX="0" '
            'SLOPE="both">\n</METRIC>\n')
    return f'<HOST NAME="{name}" IP="10.0.0.1" TN="1" TMAX="20" DMAX="0">\n{line * count}</HOST>\n'


def dump(*entries):
    return f'<GANGLIA_XML><CLUSTER NAME="c">\n{"".join(entries)}</CLUSTER></GANGLIA_XML>\n'.encode()


@contextmanager
def serve(data, times=1, pause=0):
    """Gives a port that sends `data` to its first client, over and over if asked."""
    def send():
        with suppress(OSError), listener.accept()[0] as connection:
            for _ in range(times):
                connection.sendall(data)
                time.sleep(pause)

    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(30)
        thread = threading.Thread(target=send)
        thread.start()
        yield listener.getsockname()[1]
        thread.join()


@pytest.mark.parametrize("name", DUMPS)
def test_real_dump_agrees_with_an_xml_parser(probe, shared_data, name):
    data = (shared_data / "ganglia" / name).read_bytes()
    hosts = list(ElementTree.fromstring(data[data.index(b"<?xml"):]).iter("HOST"))
    assert hosts
    for host in hosts:
        with serve(data) as port:
            report = probe(gmond_settings(port, host.get("NAME")))
        assert report.errors == ""
        assert {sensor["name"]: sensor["value"] for sensor in report.sensors} == {
            metric.get("NAME"): float(metric.get("VAL"))
            for metric in host.iter("METRIC") if metric.get("TYPE") != "string"}


@pytest.mark.parametrize("gzip_output", ["no", "yes"])
def test_real_gmond(probe, tmp_path, gzip_output):
    class AnyGmond(Gmond):
        def dump(self):
            data = super().dump()
            return gzip.decompress(data) if gzip_output == "yes" else data

    gmond = AnyGmond(tmp_path / "gmond", "Node6.example.org")
    gmond.settings_file.write_text(gmond.settings_file.read_text().replace(
        "tcp_accept_channel {", f"tcp_accept_channel {{\n  gzip_output = {gzip_output}"))
    with gmond:
        load = probe(gmond_settings(gmond.port))["load_one"]
    assert (load["source"], load["kind"], load["unit"]) == ("gmond", "metric", "")
    assert load["value"] >= 0


def test_a_dead_gmond_is_a_fault(probe, free_port):
    assert "Connection refused" in probe(gmond_settings(free_port())).errors


def test_the_timeout_covers_the_whole_dump(probe):
    with serve(b" ", times=300, pause=0.1) as port:
        report = probe(gmond_settings(port, timeout=0.5))
    assert "no complete answer within the timeout" in report.errors
    assert report.seconds < 5


def test_a_broken_neighbour_hides_nothing(probe):
    with serve(dump(host_entry('a"<\0'), host_entry("node6"), host_entry("b", "x&y"))) as port:
        assert probe(gmond_settings(port))["load_one"]["value"] == 1.5


def test_ten_thousand_hosts(probe):
    with serve(dump(*(host_entry(f"node{n}", count=40) for n in range(10000)))) as port:
        assert probe(gmond_settings(port, "node9999"))["load_one"]["value"] == 1.5


def test_an_oversized_dump_is_refused(probe):
    with serve(b"x" * 2**20, times=600) as port:
        assert "over the limit of 512 MiB" in probe(gmond_settings(port)).errors


def test_a_broken_gzip_stream_is_refused(probe):
    data = gzip.compress(dump(host_entry("node6")))
    with serve(data[:-8] + bytes(8)) as port:
        assert "the gzip stream is broken" in probe(gmond_settings(port)).errors


# ---- The command ----


def test_the_table_for_people(run_probe, bmc):
    bmc.set_reading("CPU1 Temp", 90)
    table = run_probe(ipmi_settings(bmc)).stdout
    assert re.search(r"^ipmi +CPU1 Temp +temperature +90 C +warn +>=85 +>=95", table, re.MULTILINE)


def test_no_source_is_an_error(run_probe):
    result = run_probe("interval = 5;")
    assert result.returncode == 1
    assert "neither an 'ipmi' nor a 'gmond' group" in result.stderr
