"""The `lifeboat` command without a cluster: configuration files, certificates, exit codes."""

import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

MISTAKES = [
    ("# cut short", 1, "has no settings"),
    ("mode = \"auto\";\nflush_intervall = 5;", 2, "unknown key 'flush_intervall'"),
    ("mode = \"automatic\";", 1, 'must be one of "auto", "advise"'),
    ("\n\nflush_interval = \"60\";", 3, "must be a number"),
    ("listen = { host_port = 5000000000; };", 1, "is 5000000000 but must be from 1 to 65535"),
    ("listen = { host_port = 0x100000050; };", 1, "must be from 1 to 65535"),
    ("listen = { host_port = 70.5; };", 1, "whole number"),
    ("spare = 1;", 1, "true or false"),
    ("thresholds = (\n{ kind = \"temperature\";\n warn_above = 90;\n critical_above = 80; });", 4,
     "critical_above = 80 contradicts warn_above = 90"),
    ("thresholds = ({ name = \"x\"; warn_below = 5; warn_above = 5; });", 1, "contradicts"),
    ("thresholds = ({ name = \"x\"; warn_below = 1; warn_above = 5; hysteresis = 4; });", 1,
     "leaves no healthy reading"),
    ("thresholds = ({ name = \"x\"; action = \"ignore\"; warn_above = 5; });", 1, "contradicts"),
    ("thresholds = (\n{ warn_above = 5; });", 2, "needs a 'kind' or a 'name'"),
    ("thresholds = ({ kind = \"temp\"; warn_above = 5; });", 1, '"temperature"'),
    ("thresholds = { kind = \"fan\"; };", 1, "must be a list"),
    ("groups = ( { rack = \"a\"; } );", 1, "needs 'hosts'"),
    ("groups = (\n{ hosts = \"node[9-1]\"; } );", 2, "rising range"),
    ("groups = ( { hosts = \"n[1-999999][1-999999]\"; } );", 1, "more than 200000 hosts"),
    ("groups = ( { hosts = \"n[1-2]\"; migration_address = \"a\"; } );", 1, "put %h in it"),
    ("mode = \"auto\";\n/* gone\nspare = true;", 2, "comment is not closed"),
    ("\npool = \"a;", 2, "string is not closed"),
    ("@include \"/\"\n", 1, "@include is not supported"),
    ("pool = \"a\";\npool = \"b\";", 2, "duplicate"),
    ("\nflush_interval = 1,5;", 2, "syntax error"),
    ("ipmi = {\n address = \"bmc\"; };", 2, 'needs interface = "lan"'),
    ("ipmi = { interface = \"lan\"; };", 1, "'address' is missing"),
    ("controller = { adress = \"a\"; };", 1, "unknown key 'adress'"),
]


@pytest.mark.parametrize("text, line, cause", MISTAKES)
def test_a_mistake_gets_its_file_line_and_cause(site, text, line, cause):
    path = site.folder / "wrong.cfg"
    path.write_text(text)
    result = site.lifeboat("check-config", path, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{path}:{line}: ") and cause in result.stderr


def test_files_that_are_no_configuration_are_refused(site):
    (site.folder / "utf16.cfg").write_text('mode = "auto";', encoding="utf-16")
    for path, cause in ((site.folder / "utf16.cfg", "save the file as UTF-8"),
                        (site.folder, "Is a directory"), (site.folder / "none", "No such file"),
                        ("/dev/zero", "over the limit")):
        assert cause in site.lifeboat("check-config", path, check=False).stderr


@pytest.mark.parametrize("name, program", [("controller.cfg", "lifeboat-controller"),
                                           ("dom0d.cfg", "lifeboat-dom0d")])
def test_the_shipped_files_are_valid_also_with_every_example_switched_on(site, name, program):
    shipped = ROOT / "config" / name
    assert site.ask("check-config", shipped) == {"program": program}
    opened = site.folder / "opened.cfg"
    opened.write_text(re.sub(r"^(\s*)#(?! |$)|^(\s*)#(?=  )", r"\1\2", shipped.read_text(),
                             flags=re.MULTILINE))
    assert opened.read_text() != shipped.read_text()
    assert site.ask("check-config", opened) == {"program": program}


def test_the_examples_in_the_manual_are_valid(site):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    examples = [example for page in pages
                for example in re.findall(r"```libconfig\n(.*?)```", page.read_text(), re.DOTALL)]
    assert examples
    for example in examples:
        (site.folder / "example.cfg").write_text(example)
        site.lifeboat("check-config", site.folder / "example.cfg")


def test_enrolling_makes_private_credentials_and_replaces_none(site):
    listing = site.folder / "hosts.txt"
    listing.write_bytes("\ufeff# rack 1\r\ngpu[1-2]\r\n\r\n  login.example.org # old".encode())
    made = site.ask("enrol", "-d", site.folder, "node[08-10],node12", "--from", listing)["files"]
    assert [Path(file["path"]).stem for file in made] == [
        "node08", "node09", "node10", "node12", "gpu1", "gpu2", "login.example.org"]

    before = {path: path.read_bytes() for path in site.folder.rglob("*.pem")}
    assert len(set(before.values())) == 10
    assert {path.stat().st_mode & 0o777 for path in before} == {0o600}
    site.lifeboat("init", "-d", site.folder)
    site.lifeboat("enrol", "-d", site.folder, "node08")
    assert before == {path: path.read_bytes() for path in site.folder.rglob("*.pem")}
    subprocess.run(["openssl", "verify", "-x509_strict", "-CAfile", site.folder / "authority.pem",
                    site.folder / "hosts/node08.pem"], check=True)


def test_a_bad_name_enrols_nobody(site):
    (site.folder / "hosts.txt").write_text("node1\nnode2 10.0.0.2\n")
    for arguments, cause in ((["node1", "../node2"], "not a host's name"),
                             (["--from", site.folder / "hosts.txt"], "hosts.txt:2: ")):
        assert cause in site.lifeboat("enrol", "-d", site.folder, *arguments, check=False).stderr
    assert not (site.folder / "hosts").exists()


def test_exit_codes_tell_failures_apart(site):
    def status(*arguments):
        return site.lifeboat(*arguments, check=False).returncode
    assert [status(), status("frobnicate"), status("why"), status("hosts", "--confirm")] == [2] * 4
    unreachable = site.lifeboat("status", check=False)
    assert unreachable.returncode == 3 and "Connection refused" in unreachable.stderr
    site.start_controller()
    assert [status("status"), status("why", "nobody"), status("migrate", "nothing")] == [0, 1, 1]
    assert "nobody" in site.ask("drain", "nobody")["error"]


def test_a_controller_does_not_start_on_what_it_must_not_touch(site):
    def complaint():
        return subprocess.run([site.programs / "lifeboat-controller", "-c", site.controller.config],
                              capture_output=True, text=True, timeout=20).stderr
    site.start_controller()
    assert "another daemon is already using" in complaint()
    site.controller.stop()

    (site.folder / "controller.pem").chmod(0o644)
    assert "open to every user" in complaint()
    with sqlite3.connect(site.folder / "state/state.db") as database:
        database.execute("PRAGMA user_version = 2")
    assert "from a later version" in complaint()
