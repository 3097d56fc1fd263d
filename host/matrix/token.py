"""Where the homeserver's access token is kept."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from host.home import Home, SetupError
from host.matrix.settings import MatrixSettings


def token_file(settings: MatrixSettings | None, home: Home) -> Path:
    """The file that `matrix login` writes. A relative `access_token_file` is in the home."""
    named = settings and settings.access_token_file
    return home.path / os.path.expanduser(named or "matrix-token")


def token_variable(settings: MatrixSettings, environment: Mapping[str, str]) -> str | None:
    """The variable that holds the token, unless the file does."""
    if not settings.access_token_file and environment.get(settings.access_token_env):
        return settings.access_token_env
    return None


def read_token(settings: MatrixSettings, home: Home, environment: Mapping[str, str]) -> str:
    if variable := token_variable(settings, environment):
        return _checked(environment[variable], variable)
    file = token_file(settings, home)
    try:
        return _checked(file.read_text("utf-8-sig", "replace"), file)
    except OSError as error:
        other = "" if settings.access_token_file else f", or set {settings.access_token_env}"
        raise SetupError(
            f"There is no Matrix access token ({file}: {error.strerror}). "
            f"Run `oysterun matrix login`{other}."
        ) from None


def _checked(text: str, source: object) -> str:
    if not re.fullmatch(r"[!-~]+", token := text.strip()):
        raise SetupError(f"{source} does not hold an access token. Run `oysterun matrix login`.")
    return token
