"""A real host process, in a scratch folder."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import httpx
import psutil

from fixtures.offline import bare_environment, to_toml
from tests.support.fakes import ROOT, Fake
from tests.support.processes import describe, processes_under
from tests.support.replies import ok
from tests.support.session import Session
from tests.support.waiting import PATIENCE, wait_until

PREFIX = "[provider-startup] "


class Host:
    """Change `config` and `env` as needed, then `start()`.

    `home` is OYSTERUN_HOME, `user_home` is HOME and `folder` is where sessions start.
    """

    def __init__(self, root):
        self.root = root
        self.user_home = root / "home"
        self.folder = root / "project"
        self.env = bare_environment(root) | {"PYTHONPATH": str(ROOT)}
        self.move_home(self.user_home / ".oysterun")
        self.command = [sys.executable, "-P", "-m", "host"]
        self.config = {"listen": "127.0.0.1:0", "providers": {}}
        self.folder.mkdir()
        self.process = self.http = self.url = self.token = None
        self._output = root / "output.txt"

    def move_home(self, home):
        self.home, self.log_path = home, home / "logs" / "oysterun-host.log"
        self.env["OYSTERUN_HOME"] = str(home)

    def add(self, name, settings):
        """Add a provider. The first one is the default."""
        self.config["providers"][name] = settings
        self.config.setdefault("default_provider", name)

    def fake(self, kind, *faults, name=None, **settings):
        """Add a fake provider, named after its kind unless `name` says otherwise."""
        fake = Fake(self.root / "fakes" / (name or kind), kind, *faults, **settings)
        self.add(name or kind, fake.settings)
        return fake

    def write_config(self):
        self.home.mkdir(mode=0o700, exist_ok=True)
        (self.home / "config.toml").write_text(to_toml(self.config))

    def start(self, *arguments, **config):
        """Serve, with these keys added to the config. If `config` is None, no file is written."""
        if self.config is not None:
            self.config |= config
            self.write_config()
        address = self.home / "address"
        address.unlink(missing_ok=True)
        with self._output.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.process = self.popen("serve", *arguments, **streams, start_new_session=True)
        wait_until(lambda: address.exists() or self.process.poll() is not None, "the host")
        assert self.process.poll() is None, f"The host exited:\n{self.output()}"
        self.url = address.read_text().strip()
        self.token = (self.home / "token").read_text().strip()
        if self.http:
            self.http.close()
        self.http = self.client(Authorization=f"Bearer {self.token}")
        return self

    def client(self, **headers):
        # No TLS here, and loading the certificates is slow.
        options = {"timeout": PATIENCE, "trust_env": False, "verify": False}
        return httpx.Client(base_url=self.url, headers=headers, **options)

    def stop(self, number=signal.SIGTERM):
        """Signal the host alone, and give its exit code."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, *, same_port=False, **config):
        self.stop()
        if same_port:
            config["listen"] = self.url.removeprefix("http://")
        return self.start(**config)

    def popen(self, *arguments, env=None, **options):
        """Begin an `oysterun` command, with `env` added to the host's environment."""
        argv = [*self.command, *map(str, arguments)]
        return subprocess.Popen(argv, env=self.env | (env or {}), **{"cwd": self.folder, **options})

    def run(self, *arguments, input="", **options):
        """Run an `oysterun` command to its end."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.popen(*arguments, text=True, **pipes, **options) as process:
            try:
                stdout, stderr = process.communicate(input, PATIENCE)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def get(self, path, /, **query):
        return self.http.get(path, params=query or None)

    def post(self, path, /, **body):
        return self.http.post(path, json=body)

    def try_start(self, provider=None, **body):
        """POST /session/start, giving the response."""
        body |= {"provider": provider} if provider else {}
        return self.post("/session/start", **{"cwd": str(self.folder), **body})

    def session(self, provider=None, **body):
        """Start a session, and the host first if it has never run."""
        if self.process is None:
            self.start()
        return Session(self, ok(self.try_start(provider, **body)))

    def history(self):
        return ok(self.get("/sessions"))["sessions"]

    def output(self):
        """What `serve` has printed."""
        return self._output.read_text(errors="replace") if self._output.exists() else ""

    def log(self):
        return self.log_path.read_text() if self.log_path.is_file() else ""

    def startup_log(self, **fields):
        """The `[provider-startup]` records that have these fields."""
        lines = (line for line in self.log().split("\n")[:-1] if line.startswith(PREFIX))
        records = (json.loads(line.removeprefix(PREFIX)) for line in lines)
        return [record for record in records if fields.items() <= record.items()]

    def wait_for_log(self, event, **fields):
        return wait_until(lambda: self.startup_log(event=event, **fields), f"{event} in the log")[0]

    def children(self):
        """The host's own children, zombies too."""
        return psutil.Process(self.process.pid).children()

    def agent_processes(self):
        """Every live process of this test but the host and its watchdog."""
        others = (p for p in processes_under(self.root) if p.pid != self.process.pid)
        return [process for process in others if "providers.watchdog" not in describe(process)]

    def close(self):
        """Stop the host, and check that it left no process and met no error of its own."""
        try:
            if self.process and self.process.poll() is None:
                assert self.stop() == 0, f"The host did not stop cleanly:\n{self.output()}"
            deadline = time.monotonic() + 20
            while (survivors := processes_under(self.root)) and time.monotonic() < deadline:
                time.sleep(0.05)
            assert not survivors, f"Left running: {[*map(describe, survivors)]}"
            for text in (self.output(), self.log()):
                own = [line for line in text.split("\n") if not line.startswith(PREFIX)]
                assert not any("Traceback (most" in line for line in own), "\n".join(own)
        finally:
            if self.http:
                self.http.close()
            for process in processes_under(self.root):
                with contextlib.suppress(psutil.Error):
                    process.kill()
