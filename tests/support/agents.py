"""`jarvis agent` processes, each with a join token and no sight of the service's home."""

import subprocess
import tempfile
from contextlib import ExitStack

from tests.support.service import JARVIS


class Agents(ExitStack):
    def __init__(self, service):
        super().__init__()
        self.service = service

    def start(self, role, command, *options):
        """The process, once it has registered."""
        scratch = self.enter_context(tempfile.TemporaryDirectory())
        token = self.service.post("/api/remote/join-tokens", roles=[role])["token"]
        env = {name: value for name, value in self.service.env.items() if not name.startswith("JARVIS_")}
        env |= {"JARVIS_TOKEN": token, "JARVIS_HOME": scratch, "TMPDIR": scratch}
        arguments = [JARVIS, "agent", "--url", self.service.url, "--role", role, "--exec", command, *options]
        agent = self.enter_context(subprocess.Popen(arguments, env=env, cwd=scratch, stderr=subprocess.PIPE, text=True))
        self.callback(agent.terminate)
        assert "Waiting for" in (said := agent.stderr.readline()), said
        return agent
