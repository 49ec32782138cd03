from contextlib import ExitStack

import pytest

from lab.bmc import Bmc
from lab.inventory import SERVER
from standin import Site


@pytest.fixture
def site(programs, tmp_path, free_port):
    """Certificates and settings, but no daemon yet. Fails on any sanitizer's report."""
    site = Site(programs, tmp_path, free_port)
    yield site
    site.close()


@pytest.fixture
def add_server(site):
    """Adds a host whose `bmc` is a real ipmi_sim."""
    with ExitStack() as services:
        def add(name, sensors=SERVER, settings="", **hardware):
            bmc = services.enter_context(
                Bmc(site.folder / f"bmc-{name}", site.free_port(), sensors))
            host = site.add_host(name, f"""{settings}
                ipmi = {{ interface = "lan"; address = "127.0.0.1"; port = {bmc.port};
                          user = "{bmc.user}"; password_file = "{bmc.password_file}";
                          timeout = 3; }};""", **hardware)
            host.bmc = bmc
            return host
        yield add
