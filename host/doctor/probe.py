"""`doctor --probe`: one bare HEAD request to each service.

`http.client` sends only what it is told to: it follows no redirect, and reads no `.netrc`.
"""

import http.client
import socket
import ssl
import string
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from host.doctor.agents import optional_providers
from host.doctor.passive import Examination
from host.doctor.report import Check, Status
from host.matrix.checks import is_loopback

TIMEOUT = 5
_PORTS = {"http": 80, "https": 443}
# The first that fits. Each has its name in the report, and a hint.
_FAILURES: list[tuple[type[Exception], str, str]] = [
    (socket.gaierror, "DNS failure", "Check the name in the URL, and this machine's DNS."),
    (ConnectionRefusedError, "Connection refused", "Check the port, and that the service runs."),
    (
        ssl.SSLError,
        "TLS failure",
        "Check the URL's scheme and this machine's clock. For a private CA, set "
        "NODE_EXTRA_CA_CERTS and SSL_CERT_FILE.",
    ),
    (TimeoutError, "Timeout", "Check the network, and any firewall or proxy on the way."),
    (Exception, "Connection failure", "Check the URL, the network and any proxy on the way."),
]


@dataclass
class _Target:
    url: SplitResult
    environment: Mapping[str, str]
    users: list[str] = field(default_factory=list)
    outcome: int | Exception = field(default_factory=TimeoutError)

    @property
    def proxy(self) -> str | None:
        """The one that the agent would go through."""
        settings = {name.lower(): value for name, value in sorted(self.environment.items())}
        exempt = proxy_bypass_environment(self.url.netloc, {"no": settings.get("no_proxy", "")})
        if exempt or is_loopback(self.url.geturl()):
            return None
        return settings.get(f"{self.url.scheme}_proxy") or None

    def ask(self) -> None:
        try:
            self.outcome = self._head()
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.outcome = error

    def _head(self) -> int:
        url, proxy = self.url, self.proxy
        first_hop = _bare(proxy if "://" in proxy else f"http://{proxy}") if proxy else url
        address = str(first_hop.hostname), first_hop.port or _PORTS[first_hop.scheme]
        path = url.path or "/"
        if url.scheme == "http":
            connection = http.client.HTTPConnection(*address, timeout=TIMEOUT)
            path = url.geturl() if proxy else path
        else:
            connection = http.client.HTTPSConnection(*address, timeout=TIMEOUT, context=self._tls())
            if proxy:
                connection.set_tunnel(str(url.hostname), url.port)
        with closing(connection):
            connection.request("HEAD", path)
            return connection.getresponse().status

    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
            if file := self.environment.get(name):
                with suppress(OSError):  # Then the handshake fails, as the agent's would.
                    context.load_verify_locations(file)
        return context


def probe(found: Examination) -> list[Check]:
    services = [(p.name, p.endpoint(), p.environment) for p in found.providers.values()]
    if matrix := found.config.matrix:
        services.append(("matrix", matrix.homeserver, found.environment))
    checks = []
    targets: dict[SplitResult, _Target] = {}
    for name, endpoint, environment in services:
        if endpoint is None:
            hint = f"Set `probe_url` in `[providers.{name}]`."
            checks.append(Check(f"probe.{name}", "warn", "Its service's URL is not known.", hint))
            continue
        try:
            url = _bare(endpoint)
        except ValueError:  # Not quoted: there is no telling which part of it is a password.
            hint = "Correct it where it is set: in the config, or the agent's own settings."
            checks.append(Check(f"probe.{name}", "fail", "Its base URL is not valid.", hint))
        else:
            targets.setdefault(url, _Target(url, environment)).users.append(name)
    # Daemons under one deadline, as no socket timeout bounds a look-up or a trickling reply.
    threads = [threading.Thread(target=target.ask, daemon=True) for target in targets.values()]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + TIMEOUT
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    optional = optional_providers(found.config, found.providers)
    return [*(_judge(target, optional) for target in targets.values()), *checks]


def _bare(url: str) -> SplitResult:
    """One spelling for one service, without the parts that can hold a credential."""
    parts = urlsplit(url.strip())
    # An `@` further on means that a password holds a `/`, and has been taken for the path.
    if parts.scheme not in _PORTS or not parts.hostname or url.count("@") > parts.netloc.count("@"):
        raise ValueError("not a valid URL")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, _PORTS[parts.scheme]) else f":{parts.port}"
    path = quote(parts.path.rstrip("/"), safe=string.punctuation)
    return SplitResult(parts.scheme, host + port, path, "", "")


def _judge(target: _Target, optional: set[str]) -> Check:
    name, outcome = f"probe.{'+'.join(target.users)}", target.outcome
    where = target.url.geturl() + (" (through the proxy)" if target.proxy else "")
    if target.proxy and (outcome == 407 or "failed: 407" in str(outcome)):
        return Check(name, "warn", f"The proxy wants a login for {where}, and a probe sends none.")
    if isinstance(outcome, int):
        is_matrix = target.users == ["matrix"]
        doubt = "the token nor the account" if is_matrix else "the key nor the model"
        return Check(name, "pass", f"{where} answered HTTP {outcome}. This proves neither {doubt}.")
    kind, hint = next(row[1:] for row in _FAILURES if isinstance(outcome, row[0]))
    if isinstance(outcome, TimeoutError):
        detail = f"no answer within {TIMEOUT} s"
    elif isinstance(outcome, OSError):
        detail = getattr(outcome, "verify_message", None) or outcome.strerror or str(outcome)
    else:  # Its text may quote the reply.
        detail = "not a valid HTTP exchange"
    status: Status = "warn" if optional.issuperset(target.users) else "fail"
    return Check(name, status, f"{kind} at {where} ({detail.rstrip('.')}).", hint)
