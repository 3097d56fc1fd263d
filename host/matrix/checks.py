"""What can be wrong with the `[matrix]` table, found without the network."""

import ipaddress
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from host.home import Home, SetupError
from host.matrix.settings import MatrixSettings
from host.matrix.token import read_token, token_file, token_variable

USER_ID = re.compile(r"@[!-9;-~]+:[\w.:\[\]-]+", re.ASCII)


def check_settings(
    settings: MatrixSettings, home: Home, environment: Mapping[str, str]
) -> list[str]:
    """Each problem names its key, and says what to do."""
    problems = list(faults(settings))
    if url_host(settings.homeserver) and is_cleartext(settings.homeserver):
        problems.append("matrix.homeserver: over http the token travels in clear. Use https.")
    problems += (
        f"matrix.folders: {folder} is not a folder. Make it, or remove it from the list."
        for folder in settings.folders
        if _is_absolute(folder) and not os.path.isdir(os.path.expanduser(folder))
    )
    try:
        read_token(settings, home, environment)
    except SetupError as error:
        return [*problems, str(error)]
    file = token_file(settings, home)
    if not token_variable(settings, environment) and file.stat().st_mode & 0o077:
        problems.append(f"Other users can read the Matrix token. Run `chmod 600 {file}`.")
    return problems


def faults(settings: MatrixSettings) -> Iterator[str]:
    """The problems with which the host cannot run."""
    if not url_host(settings.homeserver):
        yield 'matrix.homeserver: expected a URL, such as "https://matrix.example.org".'
    for key, users in (("user_id", [settings.user_id]), ("owners", settings.owners)):
        for user in users:
            if not USER_ID.fullmatch(user):
                yield f'matrix.{key}: {user!r} is not a user id, such as "@me:example.org".'
    if not settings.owners:
        yield "matrix.owners: nobody could use the rooms. List your own user id."
    if settings.user_id in settings.owners:
        yield "matrix.owners: the host cannot be its own owner. Give it an account of its own."
    for folder in settings.folders:
        if not _is_absolute(folder):
            yield f"matrix.folders: {folder!r} must be absolute, or begin with ~/."


def url_host(url: str) -> str | None:
    """The host of an http(s) URL that holds no credentials, query or fragment."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return None
    return parts.hostname if re.fullmatch(r"(?i)https?://[^\s@?#]+", url) else None


def is_loopback(url: str) -> bool:
    host = url_host(url) or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_cleartext(url: str) -> bool:
    return urlsplit(url).scheme == "http" and not is_loopback(url)


def _is_absolute(folder: str) -> bool:
    return "\0" not in folder and (folder == "~" or folder.startswith(("/", "~/")))
