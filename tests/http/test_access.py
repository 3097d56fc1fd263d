"""Who may use the host."""

import stat
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from host.config import Config
from tests.support import error_of, ok

PUBLIC = {"/", "/healthz", "/readyz", "/openapi.json", "/app", "/app/terminal", "/auth/exchange"}
PUBLIC |= {"/app/static/{name}"}
SOCKETS = ["/ws", "/terminal/ws"]  # A browser sends their token in the first message.


@pytest.fixture
def stranger(served):
    with served.client() as client:
        yield client


def test_every_route_but_the_public_ones_needs_the_token(served, stranger):
    paths = ok(stranger.get("/openapi.json"))["paths"]
    routes = [
        (method, path) for path in paths.keys() - {*PUBLIC, *SOCKETS} for method in paths[path]
    ]
    assert len(routes) > 20
    for method, path in routes:
        assert error_of(stranger.request(method, path), 401)["code"] == "unauthorized"


def test_health_needs_no_token(stranger):
    assert ok(stranger.get("/healthz"))["ok"] is True
    assert ok(stranger.get("/readyz"))["ready"] is True


@pytest.mark.parametrize(
    "header",
    ["Bearer", "Bearer wrong", "Bearer {short}", "Bearer {token}x", "Basic {token}", "Bearer é"],
)
def test_only_the_whole_token_is_accepted(served, stranger, header):
    value = header.format(token=served.token, short=served.token[:-1]).encode()
    error_of(stranger.get("/sessions", headers={"Authorization": value}), 401)


def test_a_token_in_a_url_or_a_cookie_counts_for_nothing(served, stranger):
    for name in ("token", "access_token"):
        error_of(stranger.get("/sessions", params={name: served.token}), 401)
        error_of(stranger.get("/sessions", headers={"Cookie": f"{name}={served.token}"}), 401)
    assert "set-cookie" not in served.get("/sessions").headers
    assert served.token not in served.log() + served.output()


@pytest.mark.parametrize("name", ["127.0.0.1:{}", "localhost:{}", "box.lan:{}", "BOX.example.org"])
def test_the_hosts_own_and_allowed_names_are_served(served, name):
    ok(served.http.get("/sessions", headers={"Host": name.format(urlsplit(served.url).port)}))


@pytest.mark.parametrize(
    "name",
    ["other.example", "localhost.other.example", "box.lan.other.example", "a@localhost", "["],
)
@pytest.mark.parametrize("path", ["/sessions", "/healthz", "/app"])
def test_any_other_host_name_is_refused_even_with_the_token(served, name, path):
    assert error_of(served.http.get(path, headers={"Host": name}), 403)["code"] == "forbidden"


@pytest.mark.parametrize(
    "origin",
    [
        "https://other.example",
        "null",
        "http://127.0.0.1:1",
        "https://chat.example.org.other.example",
    ],
)
def test_a_page_from_another_origin_is_refused_even_with_the_token(served, origin):
    body = {"cwd": str(served.folder)}
    response = served.http.post("/session/start", json=body, headers={"Origin": origin})
    error_of(response, 403)
    assert "access-control-allow-origin" not in response.headers
    assert served.history() == []
    for path in SOCKETS:
        url = served.url.replace("http", "ws") + path
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, additional_headers=served.http.headers, proxy=None)


def test_the_hosts_own_origins_are_served(served):
    for origin in (served.url, "https://box.example.org"):
        ok(served.http.get("/sessions", headers={"Origin": origin}))


def test_an_allowed_origin_can_preflight_and_read_replies_errors_too(served, stranger):
    origin = {"Origin": "https://chat.example.org"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = stranger.options("/session/start", headers=origin | asking)
    assert preflight.is_success
    assert "authorization" in preflight.headers["Access-Control-Allow-Headers"].lower()
    replies = [client.get("/sessions", headers=origin) for client in (served.http, stranger)]
    for reply in (preflight, *replies):
        assert reply.headers["Access-Control-Allow-Origin"] == origin["Origin"]


def test_by_default_it_listens_on_loopback():
    assert Config().address == ("127.0.0.1", 8802)


def test_everything_in_the_home_is_private_whatever_the_umask(host):
    host.fake("acp")
    host.command = ["/bin/sh", "-c", 'umask 0; exec "$@"', "sh", *host.command]
    host.session().ask("hello")
    made = [path for path in (host.home, *host.home.rglob("*")) if path.name != "config.toml"]
    assert {"token", "host.db", "oysterun-host.log"} <= {path.name for path in made}
    for path in made:
        assert (path, stat.S_IMODE(path.stat().st_mode)) == (
            path,
            0o700 if path.is_dir() else 0o600,
        )


def test_an_agent_gets_the_users_umask_not_the_hosts(host):
    host.fake("acp")
    host.command = ["/bin/sh", "-c", 'umask 022; exec "$@"', "sh", *host.command]
    assert host.session().ask("TRY umask").text == "done: 0022"


def test_the_token_is_long_its_own_and_kept(served, host):
    token = host.start().token
    assert len(token) >= 32
    assert token != served.token
    assert host.restart().token == token
