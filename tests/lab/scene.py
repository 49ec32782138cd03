"""A guest between two hosts. It keeps a secret in memory, which tells it from a fresh one."""

import secrets

from guests import autostarts_on, await_quiet, definition_on, state_on
from lab.deployment import DOM0D_STATE
from lab.waiting import concurrently, wait_for

PATIENCE = 240


class Scene:
    def __init__(self, deployment, toolstack, cpus=None):
        self.deployment = deployment
        self.toolstack = toolstack
        _, self.source, self.target = deployment.hosts
        self.guest = self.source.create_guest(1, toolstack, disk=True, mpi=False, cpus=cpus)
        self.plant_secret()

    def plant_secret(self):
        self.guest.wait_until_up()
        self._secret = secrets.token_hex()
        self.guest.run(f"echo {self._secret} >/tmp/secret")

    def has_secret(self):
        self.guest.wait_until_up()
        return self._secret in self.guest.run("cat /tmp/secret", check=False).stdout

    def keep_rewriting(self):
        """Until /tmp/noise is removed."""
        self.guest.run("""dd if=/dev/urandom of=/tmp/noise bs=1M count=8
            while dd if=/tmp/noise of=/tmp/churn bs=1M conv=notrunc; do :; done >/dev/null 2>&1 &
            """)

    def states(self):
        return tuple(state_on(host, self.guest) if host.powered else None
                     for host in (self.source, self.target))

    def freeze_at(self, end, point, options=""):
        self._frozen_host = host = getattr(self, end)
        host.run(f"cd {DOM0D_STATE} && rm -f stopped && echo {point} >stop-at")
        self.deployment.wait_until_ready(guests=1)
        self.deployment.lifeboat(f"migrate --no-wait {options} guest1 {self.target.name}")
        self._frozen = wait_for(
            f"the move to reach '{point}'",
            lambda: host.run(f"cat {DOM0D_STATE}/stopped", check=False).stdout, PATIENCE, pause=1)

    def thaw(self):
        if self._frozen_host.powered:
            self._frozen_host.run(f"kill -CONT {self._frozen}", check=False)

    def kill_lifeboat(self, host):
        self.deployment.kill(host, "lifeboat-dom0d")
        host.run("kill -KILL $(pgrep -f 'lifeboat-dom0d.*--worke[r]=')")
        self.deployment.start(host, "lifeboat-dom0d")

    def await_states(self, *states):
        wait_for(f"the copies to be {states}", lambda: self.states() == states, PATIENCE, pause=1)

    def last_move(self):
        return (self.deployment.ask("moves")["moves"] or [{}])[-1]

    def check_end(self, moved, survived=True, otherwise="failed"):
        await_quiet(self.deployment)
        assert self.last_move()["outcome"] == ("moved" if moved else otherwise)
        if moved:
            self.source, self.target = self.target, self.source
        self.check_home()
        assert self.has_secret() == survived

    def check_home(self):
        self.await_states("running", None)
        for host in (self.source, self.target):
            host.run("virsh version")  # a broken stream can crash libvirtd
        assert definition_on(self.source, self.guest, self.toolstack)
        assert not definition_on(self.target, self.guest, self.toolstack)
        assert [autostarts_on(host, self.guest) for host in (self.source, self.target)] == [
            True, False]

    def reboot_both_hosts(self):
        for host in (self.source, self.target):
            host.power_off()
        concurrently(lambda host: host.power_on(), (self.source, self.target))
        self.check_home()
        self.plant_secret()
