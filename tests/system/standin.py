"""A cluster of real daemons on loopback, whose hypervisor is tests/standin/hypervisor.c."""

import json
import os
import random
import signal
import socket
import subprocess
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from lab.waiting import wait_for

PATIENCE = 30
MEMORY_BYTES = 4 << 20


def until(what, probe, timeout=PATIENCE):
    return wait_for(what, probe, timeout, pause=0.05)


def write_atomically(path, text):
    draft = path.with_name(path.name + ".draft")
    draft.write_text(text)
    draft.replace(path)


class Daemon:
    def __init__(self, program, config, environment):
        self._command = [program, "-c", config]
        self.environment = dict(environment)
        self.config = config
        self.log = config.with_suffix(".log")
        self.process = None

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env=self.environment,
                                            cwd=self.config.parent)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def stop(self):
        """A clean exit is what lets LeakSanitizer have its say."""
        if self.process:
            self.process.terminate()
            assert self.process.wait(PATIENCE) == 0, self.log.read_text()
        self.process = None


class Cable:
    """Stands between other hosts and one host's migration port, and can be cut."""

    ADDRESS = "127.0.0.2"

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server((self.ADDRESS, port))
        self._sockets = []
        self._cut = False
        self.traffic = bytearray()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._cut = True
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._cut = False

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                caller, _ = self._listener.accept()
                threading.Thread(target=self._connect, args=(caller,), daemon=True).start()

    def _connect(self, caller):
        with caller, suppress(OSError):
            if self._cut:
                return
            with socket.create_connection(("127.0.0.1", self._port)) as callee:
                self._sockets += [caller, callee]
                back = threading.Thread(target=self._carry, args=(callee, caller), daemon=True)
                back.start()
                self._carry(caller, callee)
                back.join()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.traffic += data
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Guest:
    def __init__(self, name):
        self.name = name
        self.uuid = str(uuid.uuid4())
        self.memory = random.Random(name).randbytes(MEMORY_BYTES)


class Host:
    def __init__(self, site, name, settings="", **hardware):
        self.name = name
        self.folder = site.folder / name
        self.state = self.folder / "state"
        self._xen = self.folder / "xen"
        self._running = site.folder / "running"
        for part in ("domains", "definitions", "autostart"):
            (self._xen / part).mkdir(parents=True)
        self.state.mkdir()
        self._hardware = {"cpus": 8, "memory_mib": 8192, "bridges": ["xenbr0"]}
        self.set_hardware(**hardware)
        self.port = site.free_port()
        self.cable = Cable(self.port)

        config = self.folder / "dom0d.cfg"
        config.write_text(f"""
            controller = {{ address = "127.0.0.1"; port = {site.host_port}; }};
            credential = "{site.folder}/hosts/{name}.pem";
            state_directory = "state";
            migration = {{ address = "127.0.0.1"; port = {self.port}; link_timeout = 5; }};
            {"" if "interval" in settings else "interval = 0.2;"}
            {settings}""")
        self.daemon = Daemon(site.programs / "standin/lifeboat-dom0d", config, site.environment)
        self.power_on()

    def __repr__(self):
        return self.name

    def set_hardware(self, **hardware):
        self._hardware |= hardware
        write_atomically(self._xen / "host.json", json.dumps(self._hardware))

    def create_guest(self, name, autostart=True, **needs):
        guest = Guest(name)
        domain = {"name": name, "uuid": guest.uuid, "domid": 1, "state": "running", "vcpus": 2,
                  "memory_mib": 1024, "bridges": ["xenbr0"]} | needs
        (self._xen / "definitions" / guest.uuid).write_text(json.dumps(domain))
        if autostart:
            (self._xen / "autostart" / guest.uuid).touch()
        self._start(guest.uuid, guest.memory)
        return guest

    def domain(self, guest):
        with suppress(FileNotFoundError):
            return json.loads((self._xen / "domains" / guest.uuid).read_text())
        return {}

    def change_domain(self, guest, **changes):
        write_atomically(self._xen / "domains" / guest.uuid,
                         json.dumps(self.domain(guest) | changes))

    def state_of(self, guest):
        return self.domain(guest).get("state")

    def memory_of(self, guest):
        return (self._xen / "domains" / f"{guest.uuid}.memory").read_bytes()

    def defines(self, guest):
        return (self._xen / "definitions" / guest.uuid).exists()

    def autostarts(self, guest):
        return (self._xen / "autostart" / guest.uuid).exists()

    def open_moves(self):
        return list((self.state / "moves").glob("*.move"))

    def stop_at(self, point):
        (self.state / "stopped").unlink(missing_ok=True)
        write_atomically(self.state / "stop-at", point)

    def stopped_worker(self):
        pid = int(until(f"a worker on {self} to stop", (self.state / "stopped").read_text))
        until("it to be stopped", lambda: ") T " in Path(f"/proc/{pid}/stat").read_text())
        return pid

    def workers(self):
        """They leave the daemon's session, but they name its configuration file."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (process / "cmdline").read_bytes().decode(errors="replace").split("\0")
                if str(self.daemon.config) in words and any("--worker" in w for w in words):
                    found.append(int(process.name))
        return found

    def kill_lifeboat(self):
        self.daemon.kill()

        def all_dead():
            workers = self.workers()
            for pid in workers:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not workers
        until("the workers to die", all_dead)

    def power_off(self):
        self.kill_lifeboat()
        for path in (self._xen / "domains").iterdir():
            path.unlink()
        for token in self._running.iterdir():
            if token.readlink() == self.folder:
                token.unlink()

    def power_on(self):
        (self._xen / "boot_id").write_text(str(uuid.uuid4()))
        for entry in (self._xen / "autostart").iterdir():
            self._start(entry.name, b"fresh")
        self.daemon.start()

    def _start(self, guest_uuid, memory):
        token = self._running / guest_uuid
        assert not token.is_symlink(), f"{self} starts a guest that runs on {token.readlink()}"
        token.symlink_to(self.folder)
        (self._xen / "domains" / f"{guest_uuid}.memory").write_bytes(memory)
        write_atomically(self._xen / "domains" / guest_uuid,
                         (self._xen / "definitions" / guest_uuid).read_text())


class Site:
    def __init__(self, programs, folder, free_port):
        self.programs, self.folder, self.free_port = programs, folder, free_port
        self.host_port, self.api_port = free_port(), free_port()
        self.hosts = []
        (folder / "running").mkdir()
        self.environment = os.environ | {
            "ASAN_OPTIONS": f"log_path={folder}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={folder}/sanitizer:print_stacktrace=1",
            "G_SLICE": "always-malloc",
            "G_DEBUG": "fatal-criticals",
            "LIFEBOAT_CONTROLLER": f"127.0.0.1:{self.api_port}",
            "LIFEBOAT_CREDENTIAL": str(folder / "admin.pem"),
        }
        self.controller = Daemon(programs / "lifeboat-controller", folder / "controller.cfg",
                                 self.environment)
        self.lifeboat("init", "-d", folder)
        self.configure()

    def configure(self, settings="", groups=""):
        """Hosts named spare* are spares, and some are reached through their cables."""
        cabled = "".join(f'{{ hosts = "{name}"; migration_address = "{Cable.ADDRESS}"; }}, '
                         for name in ("target", "spare1"))
        self.controller.config.write_text(f"""\
            listen = {{ address = "127.0.0.1"; host_port = {self.host_port};
                        api_port = {self.api_port}; }};
            credential = "controller.pem";
            state_directory = "state";
            groups = ( {cabled} {{ hosts = "spare*"; spare = true; }}, {groups} );
            flush_interval = 1;
            silent_after = 4;
            {settings}""")

    def start_controller(self):
        self.controller.start()
        self.wait_for_controller()

    def wait_for_controller(self):
        def answers():
            assert self.controller.process.poll() is None
            return self.lifeboat("hosts", check=False).returncode == 0
        until("the controller", answers)

    def add_host(self, name, settings="", **hardware):
        self.lifeboat("enrol", "-d", self.folder, name)
        self.hosts.append(Host(self, name, settings, **hardware))
        return self.hosts[-1]

    def wait_until_ready(self, *guests):
        def ready():
            usable = {host["name"] for host in self.ask("hosts")["hosts"]
                      if host["liveness"] == "up" and host["judged"] and host["capacity"]}
            known = {guest["uuid"] for guest in self.ask("guests")["guests"]}
            return (usable >= {host.name for host in self.hosts} and
                    known >= {guest.uuid for guest in guests})
        until("the hosts and guests to be known", ready)

    def lifeboat(self, *arguments, check=True):
        result = subprocess.run([self.programs / "lifeboat", *arguments], capture_output=True,
                                text=True, env=self.environment, timeout=2 * PATIENCE)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def ask(self, *arguments):
        return json.loads(self.lifeboat("--json", *arguments, check=False).stdout)

    def host_view(self, host):
        return self.ask("why", host.name)["host"]

    def events(self, kind):
        return [event["text"] for event in self.ask("events", "-n", "1000")["events"]
                if event["type"] == kind]

    def moves(self):
        return self.ask("moves")["moves"]

    def close(self):
        try:
            for daemon in (*(host.daemon for host in self.hosts), self.controller):
                daemon.stop()
        finally:
            self.controller.kill()
            for host in self.hosts:
                host.kill_lifeboat()
                host.cable.close()
            for log in sorted(self.folder.rglob("*.log")):
                print(f"--- {log}\n{log.read_text(errors='replace')}")
        reports = [*self.folder.glob("sanitizer.*"), *self.folder.glob("violations")]
        assert "".join(report.read_text() for report in reports) == ""
