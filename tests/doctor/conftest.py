import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# Records each thing that a command does to the outside. No name but loopback's is ever looked up.
WITNESS = """
import json, os, socket, sys

log = os.open(os.environ["WITNESS_LOG"], os.O_WRONLY | os.O_APPEND)
WATCHED = ("socket.", "subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system")

def witness(event, arguments):
    creates = event == "open" and arguments[2] & os.O_CREAT and not os.path.isdir(arguments[0])
    if creates or event.startswith(WATCHED):
        os.write(log, json.dumps([event, str(arguments[0] if arguments else "")]).encode() + b"\\n")
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

sys.addaudithook(witness)
"""


@pytest.fixture
def doctor(host):
    """Runs doctor, and gives its checks by name. `doctor.deeds` is what it did on the way."""
    folder = host.root / "witness"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(WITNESS)
    log = folder / "log"

    def run(*arguments, env=None, write=True):
        if write and host.process is None:
            host.write_config()
        log.write_text("")
        watched = {"PYTHONPATH": f"{folder}:{host.env['PYTHONPATH']}", "WITNESS_LOG": str(log)}
        watched["PYTHONDONTWRITEBYTECODE"] = "1"
        done = host.run("doctor", *arguments, env=watched | (env or {}))
        assert done.stderr == ""
        report = json.loads(done.stdout)
        assert report["ok"] == all(check["status"] != "fail" for check in report["checks"])
        assert done.returncode == (0 if report["ok"] else 1)
        run.ok, run.text = report["ok"], done.stdout
        run.deeds = [json.loads(line) for line in log.read_text().splitlines()]
        return {check.pop("name"): check for check in report["checks"]}

    return run


class Recorder(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.requestline, dict(self.headers)))
        self.server.before_reply()
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST = do_CONNECT = do_HEAD

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service():
    """Makes loopback servers that answer with one status, and keep their `requests`."""
    with ExitStack() as stack:

        def make(status=401, before_reply=lambda: None, tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Recorder))
            server.status, server.before_reply, server.requests = status, before_reply, []
            server.address = f"127.0.0.1:{server.server_port}"
            server.url = f"{'https' if tls else 'http'}://{server.address}"
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield make
