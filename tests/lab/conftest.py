import pytest

from lab.cluster import Lab
from lab.deployment import LOGS, Deployment, programs_in


@pytest.fixture(scope="module")
def deployment(programs, request):
    """Three hosts, with the controller on the first, and a dom0d that has breakpoints."""
    with Lab(3, [*programs_in(programs), programs / "breakable" / "lifeboat-dom0d"]) as lab:
        try:
            yield Deployment(lab.hosts, "silent_after = 10;", link_timeout=10)
        finally:
            lab.save_logs(programs / "lab-logs" / request.node.path.stem, LOGS)
