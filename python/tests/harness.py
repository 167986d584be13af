"""A temporary workspace with the real server in it."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FLEETCOORD_BINARY") or REPOSITORY / "target/debug/fleetcoord")
PATIENCE = 60
"""Far more than anything takes, even on a loaded machine."""
SHORT_TTL = "3s"


def until(probe):
    """Polls until `probe` gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class Server:
    def __init__(self, workspace: Path):
        self.workspace = workspace
        self.home = workspace / "home"
        self.socket = self.home / "fleetcoord.sock"
        self.log = workspace / "server.log"
        self.process = None
        (workspace / "tasks").mkdir()
        self.configure("lanes = {}")

    def configure(self, policy):
        (self.workspace / "fleet.toml").write_text(f'tasks = "tasks"\n{policy}\n')

    def add_task(self, name, front_matter="state: todo"):
        text = f"---\n{front_matter}\n---\n# Do {name}\n"
        (self.workspace / f"tasks/{name}.md").write_text(text)

    def start(self, *flags):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [BINARY, "serve", "--home", self.home, *flags], cwd=self.workspace, stderr=log
            )
        until(self._listens)
        return self

    def _listens(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def cli(self, *arguments):
        """The JSON of a command that must succeed."""
        command = [BINARY, "--json", "--home", self.home, "--addr", f"unix:{self.socket}"]
        return json.loads(subprocess.check_output([*command, *arguments], timeout=PATIENCE))

    def held(self):
        return [claim["key"] for claim in self.cli("claims")]

    def last_session(self):
        return self.cli("sessions")[0]

    def outlast_a_short_ttl(self):
        """Returns once a lease that began just now, and that nobody renews, has run out."""
        self.cli("claim", "witness", "--ttl", SHORT_TTL)
        until(lambda: "witness" not in self.held())
