"""The app's built files, and the policy that a browser holds them to."""

import re
from pathlib import Path

from aiohttp import web

from sessions.faults import HostError

STATIC = Path(__file__).with_name("static")

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self' 'unsafe-inline'",  # xterm.js writes its colours and sizes into <style>.
    "font-src 'self'",
    "connect-src 'self'",
    "manifest-src 'self'",
    "img-src 'self' data: blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}
_NOT_BUILT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Oysterun</title>
<h1>The app is not built</h1>
<p>This copy of Oysterun Host has no <code>host/app/static/index.html</code>. Run
<code>make run</code> in its source folder, with Node.js installed, and reload this page.
<p>The <code>oysterun</code> command and the <a href="/openapi.json">HTTP API</a> work without it.
</html>
"""


def page() -> web.StreamResponse:
    """Never cached unchecked, since it names the other files."""
    headers = {**_HEADERS, "Cache-Control": "no-cache"}
    index = STATIC / "index.html"
    if not index.is_file():
        return web.Response(text=_NOT_BUILT, content_type="text/html", headers=headers)
    return web.FileResponse(index, headers={**headers, "Content-Type": "text/html; charset=utf-8"})


def asset(name: str) -> web.StreamResponse:
    """Cached for good, since a name holds its content's hash. aiohttp prefers a `NAME.gz`."""
    plain_name = re.fullmatch(r"\w[\w.-]{0,200}", name, re.ASCII) and name != "index.html"
    if not (plain_name and (STATIC / name).is_file()):
        raise HostError("not_found", "The app has no such file.", hint="Reload the page.")
    headers = {**_HEADERS, "Cache-Control": "public, max-age=31536000, immutable"}
    return web.FileResponse(STATIC / name, headers=headers)
