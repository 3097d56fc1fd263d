import http.server
import threading

import pytest

from tests.cli.checks import fails_in_one_line, succeeds


@pytest.fixture
def impostor():
    """A server that answers every GET with an empty list of sessions, and with `headers`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            for header in server.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b'{"sessions": [], "snippets": {}}')

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.headers, server.requests = {}, 0
        server.env = {"OYSTERUN_URL": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_with_no_host_the_next_step_is_serve(host):
    fails_in_one_line(host.run("ls"), "No host is running", "oysterun serve")
    assert not host.home.exists()


def test_whoever_takes_the_port_of_a_killed_host_gets_no_token(host, impostor):
    host.start().kill()
    (host.home / "address").write_text(impostor.env["OYSTERUN_URL"])
    fails_in_one_line(host.run("ls"), "No host", "oysterun serve")
    assert impostor.requests == 0


def test_url_and_token_reach_a_host_of_another_home(host, live, session):
    remote = {"OYSTERUN_URL": f"{live.url}/", "OYSTERUN_TOKEN": f"{live.token}\n"}
    assert session.id in succeeds(host.run("ls", env=remote))


@pytest.mark.parametrize("token", ["wrong", "wröng\nlines"])
def test_a_wrong_token_says_where_the_right_one_is(live, token):
    fails_in_one_line(live.run("ls", env={"OYSTERUN_TOKEN": token}), "`token` file")


@pytest.mark.parametrize("url", ["localhost:8802", "http://", "http://127.0.0.1:port"])
def test_a_malformed_url_is_named(host, url):
    fails_in_one_line(host.run("ls", env={"OYSTERUN_URL": url}), "OYSTERUN_URL must be a URL")


def test_the_homes_token_is_not_sent_to_another_server(live, impostor):
    fails_in_one_line(live.run("ls", env=impostor.env), "Set OYSTERUN_TOKEN")
    assert impostor.requests == 0


def test_another_program_on_the_port_is_told_from_a_host(host, impostor):
    done = host.run("ls", env=impostor.env | {"OYSTERUN_TOKEN": "made-up"})
    fails_in_one_line(done, "not an Oysterun host")


def test_a_host_of_another_version_is_mentioned_and_still_used(host, impostor):
    impostor.headers["X-Oysterun-Version"] = "0.0.1"
    done = host.run("ls", env=impostor.env | {"OYSTERUN_TOKEN": "made-up"})
    succeeds(done)
    assert "The running host is version 0.0.1" in done.stderr


def test_a_session_is_found_by_id_prefix_or_name(live, session):
    for ref in (session.id, session.id[:8], session.name):
        assert session.id in succeeds(live.run("status", ref))


def test_an_unknown_session_points_to_ls(live):
    fails_in_one_line(live.run("stop", "nothing-of-the-kind"), "no session", "oysterun ls")


def test_an_ambiguous_name_lists_the_ids_and_nothing_is_done(live, session):
    twins = [live.session(name="twin") for _ in range(2)]
    fails_in_one_line(live.run("rm", session.id, "twin"), "several", *(t.id for t in twins))
    assert {each.status()["state"] for each in (session, *twins)} == {"idle"}
