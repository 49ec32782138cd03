"""Who may speak, and what happens to those who speak nonsense."""

import importlib.util
import socket
import ssl
import struct
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from standin import until

PROTO = Path(__file__).parents[2] / "common" / "wire.proto"


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wire")
    subprocess.run(["protoc", f"-I{PROTO.parent}", f"--python_out={folder}", PROTO], check=True)
    spec = importlib.util.spec_from_file_location("wire_pb2", folder / "wire_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def connect(port, credential, preamble=b""):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if credential:
        context.load_cert_chain(credential)
    plain = socket.create_connection(("127.0.0.1", port), timeout=10)
    plain.sendall(preamble)
    return context.wrap_socket(plain)


def frame(data):
    return struct.pack(">I", len(data)) + data


class Speaker:
    """Talks to the controller as an enrolled host."""

    def __init__(self, site, wire, name="stranger", version=1):
        site.lifeboat("enrol", "-d", site.folder, name)
        self._wire = wire
        self.link = connect(site.host_port, site.folder / "hosts" / f"{name}.pem")
        self._replies = self.link.makefile("rb")
        self.send(hello=wire.Hello(version=version, boot_id=str(uuid.uuid4()), interval_ms=1000))

    def send(self, extra=b"", **fields):
        self.link.sendall(frame(self._wire.HostMessage(**fields).SerializeToString() + extra))

    def hear(self, field):
        while True:
            size, = struct.unpack(">I", self._replies.read(4))
            message = self._wire.ControllerMessage.FromString(self._replies.read(size))
            if message.HasField(field):
                return getattr(message, field)

    def samples(self, sequence, values, taken_ms=0, sensors=None):
        names = range(len(values) if sensors is None else sensors)
        catalog = self._wire.Catalog(sensors=[
            self._wire.Sensor(key=f"{n}", name=f"../m{n}", kind="metric") for n in names])
        return self._wire.Samples(sequence=sequence, source="../source", taken_ms=taken_ms,
                                  catalog=catalog.SerializeToString(), values=values)


def is_turned_away(port, credential, request, preamble=b""):
    with suppress(OSError), connect(port, credential, preamble) as link:
        link.sendall(request)
        return link.recv(1) == b""
    return True


def test_only_the_right_role_of_this_cluster_gets_in(site, wire):
    site.start_controller()
    other = site.folder / "other"
    site.lifeboat("init", "-d", other)
    for folder in (site.folder, other):
        site.lifeboat("enrol", "-d", folder, "node1")
    hello = frame(wire.HostMessage(hello=wire.Hello(
        version=1, boot_id=str(uuid.uuid4()), interval_ms=1000)).SerializeToString())
    request = b"GET /v1/hosts HTTP/1.0\r\n\r\n"

    for credential in (None, site.folder / "admin.pem", other / "hosts/node1.pem"):
        assert is_turned_away(site.host_port, credential, hello)
    for credential in (None, site.folder / "hosts/node1.pem", other / "admin.pem"):
        assert is_turned_away(site.api_port, credential, request)
    assert site.ask("hosts")["hosts"] == []
    assert not is_turned_away(site.host_port, site.folder / "hosts/node1.pem", hello)
    assert not is_turned_away(site.api_port, site.folder / "admin.pem", request)

    stranger = site.lifeboat("hosts", "--credential", other / "admin.pem", check=False)
    assert stranger.returncode == 3 and "from another cluster" in stranger.stderr


def test_nonsense_is_refused_with_its_cause_and_harms_no_other_host(site, wire):
    site.start_controller()
    bystander = site.add_host("node1")
    site.wait_until_ready()
    blunders = {
        "over the limit": lambda s: s.link.sendall(struct.pack(">I", 1 << 30)),
        "malformed HostMessage": lambda s: s.link.sendall(frame(b"\xff" * 9)),
        "2 values for 3 sensors": lambda s: s.send(samples=s.samples(1, [1, 2], sensors=3)),
        "more than 2048 sensors": lambda s: s.send(samples=s.samples(1, [0] * 2049)),
        "malformed Catalog": lambda s: s.send(samples=wire.Samples(sequence=1, catalog=b"\xff")),
        "capacity is impossible": lambda s: s.send(state=wire.HostState(
            inventory=wire.Inventory(cpus=1 << 31))),
    }
    for cause, blunder in blunders.items():
        speaker = Speaker(site, wire)
        blunder(speaker)
        assert cause in speaker.hear("refusal")
    assert "version 2, not 1" in Speaker(site, wire, version=2).hear("refusal")
    assert "already connected" in Speaker(site, wire, "node1").hear("refusal")

    assert site.host_view(bystander)["liveness"] == "up"
    assert [text for text in site.events("liveness") if "node1" in text] == ["node1 is up"]


def test_fields_from_a_later_version_are_ignored(site, wire):
    site.start_controller()
    speaker = Speaker(site, wire)
    unknown_field = b"\xfa\x07\x03new"
    speaker.send(extra=unknown_field)
    speaker.send(extra=unknown_field, samples=speaker.samples(1, [5]))
    assert speaker.hear("written_sequence") == 1


def test_a_wrong_host_clock_blocks_no_file(site, wire):
    site.start_controller()
    speaker = Speaker(site, wire)
    for sequence, taken_ms in enumerate((2**62, -2**62), start=1):
        speaker.send(samples=speaker.samples(sequence, [5], taken_ms))
    time.sleep(1.5)
    speaker.send(sent_ms=1500, samples=speaker.samples(3, [7], taken_ms=1500))
    until("the last to be written", lambda: speaker.hear("written_sequence") == 3)

    [file] = site.folder.rglob("*.rrd")
    assert file.parent == site.folder / "state/series/stranger"
    when, value = subprocess.check_output(["rrdtool", "lastupdate", file], text=True).split()[-2:]
    assert abs(int(when.rstrip(":")) - time.time()) < 10 and float(value) == 7


def test_a_move_is_between_its_two_hosts_only(site, wire):
    site.start_controller()
    source, target = site.add_host("source"), site.add_host("target")
    guest = source.create_guest("guest")
    site.wait_until_ready(guest)
    source.stop_at("before released")
    move = site.ask("migrate", "--no-wait", "guest", "target")
    source.stopped_worker()

    stranger = Speaker(site, wire)
    stranger.send(state=wire.HostState(moves=[wire.MoveReport(id=move["id"], phase=wire.RELEASED)]))
    go = frame(wire.PeerMessage(version=1, move_id=move["id"],
                                phase=wire.RELEASED).SerializeToString())
    hosts = site.folder / "hosts"
    for credential in (None, hosts / "stranger.pem", site.folder / "admin.pem"):
        assert is_turned_away(target.port, credential, go, move["id"].encode())
    assert is_turned_away(target.port, hosts / "source.pem", go, str(uuid.uuid4()).encode())

    assert target.state_of(guest) == "paused" and site.moves()[0]["source_phase"] == "copying"
    log = target.daemon.log.read_text()
    assert "nobody announced" in log and "but the other end is stranger" in log


def test_a_target_takes_only_the_guest_that_was_announced(site, wire):
    site.start_controller()
    source, target = site.add_host("source"), site.add_host("target")
    site.wait_until_ready(source.create_guest("guest"))
    source.stop_at("before announced")
    move = site.ask("migrate", "--no-wait", "guest", "target")
    source.stopped_worker()

    offer = wire.Offer(guest=wire.Guest(uuid=str(uuid.uuid4()), name="guest"),
                       definition=wire.Definition())
    with connect(target.port, site.folder / "hosts/source.pem", move["id"].encode()) as link:
        link.sendall(frame(wire.PeerMessage(version=1, move_id=move["id"], phase=wire.COPYING,
                                            offer=offer).SerializeToString()))
        replies = link.makefile("rb")
        answer = wire.PeerMessage.FromString(replies.read(*struct.unpack(">I", replies.read(4))))
    assert answer.phase == wire.REFUSED and "not the one that was announced" in answer.reason
    source.daemon.kill()
