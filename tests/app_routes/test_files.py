"""The app's files, served from a folder that the test fills."""

import gzip
import sys

import pytest

from tests.support import error_of

SERVE_FROM = (
    "import pathlib, sys, host.app.files as files, host.cli as cli; "
    "files.STATIC = pathlib.Path(sys.argv.pop(1)); cli.main()"
)


def serve(host, files):
    static = host.root / "static"
    static.mkdir()
    for name, content in files.items():
        (static / name).write_bytes(content)
    host.command = [sys.executable, "-P", "-c", SERVE_FROM, str(static)]
    return host.start().client()


@pytest.fixture(scope="module")
def stranger(make_module_host):
    files = {"index.html": b"<p>page", "a-1.js": b"plain", "a-1.js.gz": gzip.compress(b"packed")}
    with serve(make_module_host(), files) as client:
        yield client


@pytest.mark.parametrize("path", ["/", "/app", "/app/terminal"])
def test_the_page_is_public_and_held_to_its_own_origin(stranger, path):
    reply = stranger.get(path, follow_redirects=True)
    assert (reply.text, reply.headers["cache-control"]) == ("<p>page", "no-cache")
    policy = dict(
        rule.split(" ", 1) for rule in reply.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["connect-src"] == policy["font-src"] == "'self'"
    assert policy["img-src"] == "'self' data: blob:"


@pytest.mark.parametrize(("encoding", "text"), [("gzip", "packed"), ("identity", "plain")])
def test_a_file_is_cached_for_good_and_compressed_for_those_who_ask(stranger, encoding, text):
    reply = stranger.get("/app/static/a-1.js", headers={"Accept-Encoding": encoding})
    assert reply.text == text and "javascript" in reply.headers["content-type"]
    assert "immutable" in reply.headers["cache-control"]


@pytest.mark.parametrize(
    "name", ["gone.js", "index.html", "..%2Fhome%2F.oysterun%2Ftoken", "%2E%2E", "%00", "x" * 300]
)
def test_any_other_name_is_not_found(stranger, name):
    assert error_of(stranger.get(f"/app/static/{name}"), 404)["code"] == "not_found"


def test_an_unbuilt_app_says_how_to_build_it(host):
    with serve(host, {}) as stranger:
        assert "make run" in stranger.get("/app").text
