import json
import socket
import ssl
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.offline import CLOSED_PORT
from host.doctor.probe import _bare

PASSWORD = "hunter2-hunter2"


@pytest.fixture
def aim(host, service):
    """Adds providers by URL. The built-in ones, too, get a server of this test's."""
    url = service().url
    host.fake("codex", probe_url=url)
    host.fake("claude", probe_url=url)

    def add(**urls):
        for name, url in urls.items():
            host.add(name, {"kind": "acp", "command": "/bin/sh", "probe_url": url})

    return add


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key -out cert "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    return folder / "cert", context


def test_two_providers_that_share_a_url_get_one_bare_head(host, doctor, service):
    server = service(401)
    host.fake("claude", env={"ANTHROPIC_API_KEY": PASSWORD})
    host.fake("codex", env={"OPENAI_API_KEY": PASSWORD})
    (host.user_home / ".claude").mkdir()
    settings = {"env": {"ANTHROPIC_BASE_URL": f"http://me:{PASSWORD}@{server.address}/v1/"}}
    (host.user_home / ".claude" / "settings.json").write_text(json.dumps(settings))
    (host.user_home / ".codex").mkdir()
    config = f'openai_base_url = "{server.url}/v1?key={PASSWORD}"'
    (host.user_home / ".codex" / "config.toml").write_text(config)
    (host.user_home / ".netrc").write_text(f"default login me password {PASSWORD}\n")
    (host.user_home / ".netrc").chmod(0o600)

    check = doctor("--probe")["probe.claude+codex"]

    bare = {"Host": server.address, "Accept-Encoding": "identity"}
    assert server.requests == [("HEAD /v1 HTTP/1.1", bare)]
    assert [deed for deed, _ in doctor.deeds].count("socket.connect") == 1
    assert check["status"] == "pass"
    assert "HTTP 401. This proves neither the key nor the model." in check["message"]
    assert PASSWORD not in doctor.text


def test_all_are_asked_at_once_any_answer_passes_and_no_redirect_is_followed(doctor, service, aim):
    everyone = threading.Barrier(4, timeout=30)
    servers = {f"s{status}": service(status, everyone.wait) for status in (302, 404, 405, 503)}
    aim(**{name: server.url for name, server in servers.items()})
    checks = doctor("--probe")
    for name, server in servers.items():
        assert checks[f"probe.{name}"]["status"] == "pass"
        assert f"HTTP {server.status}" in checks[f"probe.{name}"]["message"]
        assert len(server.requests) == 1


def test_dns_refusal_tls_and_timeout_are_told_apart(doctor, service, aim, certificate):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        aim(
            dns="http://nowhere.invalid",  # The witness refuses this look-up.
            refused=CLOSED_PORT,
            untrusted=service(tls=certificate[1]).url,
            plain=f"https://{service().address}",
            silent=f"http://127.0.0.1:{silent.getsockname()[1]}",
            malformed=f"http://me:{PASSWORD}/x@127.0.0.1",
        )
        checks = doctor("--probe", env={"no_proxy": "*"})
    for name, beginning in {
        "dns": "DNS failure",
        "refused": "Connection refused",
        "untrusted": "TLS failure",
        "plain": "TLS failure",
        "silent": "Timeout",
        "malformed": "Its base URL is not valid",
    }.items():
        assert checks[f"probe.{name}"]["status"] == "fail"
        assert checks[f"probe.{name}"]["message"].startswith(beginning)
    assert PASSWORD not in doctor.text


def test_a_probe_uses_the_agents_proxy_and_ca_but_not_the_proxys_password(
    doctor, service, aim, certificate
):
    proxy = service(407)
    aim(private=service(tls=certificate[1]).url, far="https://model.invalid/v1")
    env = {"https_proxy": f"http://me:{PASSWORD}@{proxy.address}"}
    checks = doctor("--probe", env=env | {"NODE_EXTRA_CA_CERTS": str(certificate[0])})
    assert checks["probe.private"]["status"] == "pass"
    assert checks["probe.far"]["status"] == "warn"
    [(line, headers)] = proxy.requests
    assert line.startswith("CONNECT model.invalid:443")
    assert set(headers) <= {"Host"}


def test_the_homeserver_is_probed_and_an_unknown_url_is_a_warning(host, doctor, service, aim):
    server = service(200)
    host.fake("acp")
    host.config["matrix"] = {"homeserver": server.url, "user_id": "@a:x.y", "owners": ["@b:x.y"]}
    checks = doctor("--probe", env={"OYSTERUN_MATRIX_TOKEN": PASSWORD})
    assert (checks["probe.matrix"]["status"], checks["probe.acp"]["status"]) == ("pass", "warn")
    assert len(server.requests) == 1
    assert PASSWORD not in str(server.requests)


@given(st.text(":/?#@[]%1a \t"), st.text(":/?#@[]%1a \t"))
def test_no_password_survives_in_a_url_however_it_is_spelt(before, after):
    try:
        url = _bare(f"https://me:{before}hunter{after}@example.org/v1")
    except ValueError:
        return
    assert url.geturl() == "https://example.org/v1"
