"""A reverse proxy in front of Synapse, for the faults that Synapse will not commit itself."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

ERROR_PAGE = (502, b"<html><body><h1>502 Bad Gateway</h1></body></html>")


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    authorization: str


class Proxy(ThreadingHTTPServer):
    """`rule(request, forward)` gives the status and body. `log` has (request, status) pairs."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = []
        self.heal()
        self._http = httpx.Client(base_url=upstream, timeout=60, trust_env=False, verify=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self._http.close()

    def heal(self):
        self.rule = lambda request, forward: forward(request)

    def on(self, words, rule):
        """Apply `rule` to the requests whose path has these words."""
        self.rule = lambda r, forward: rule(r, forward) if words in r.path else forward(r)

    def statuses(self, words):
        return [status for request, status in self.log if words in request.path]

    def forward(self, request):
        headers = {"Authorization": request.authorization}
        try:
            response = self._http.request(
                request.method, request.path, content=request.body, headers=headers
            )
        except httpx.TransportError, RuntimeError:
            return ERROR_PAGE
        return response.status_code, response.content


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, body, self.headers.get("Authorization", ""))
        status, reply = self.server.rule(request, self.server.forward)
        self.server.log.append((request, status))
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    do_GET = do_PUT = do_POST = _handle

    def log_message(self, *_):
        pass
