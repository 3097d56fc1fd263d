"""Doctor's checks, in a shell or inside the host. They run nothing and connect to nothing."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from host.config import Config, load_config
from host.doctor.agents import RESTART, check_agents
from host.doctor.report import Check
from host.doctor.storage import check_storage
from host.home import Home, SetupError
from host.matrix.checks import check_settings, faults
from host.matrix.settings import MatrixSettings
from host.matrix.token import read_token
from host.site import make_providers, make_site
from logs.redaction import Redactor
from providers.provider import Provider
lazy from host.context import Host

_REPAIR = "Correct the file: no host can start with it."


@dataclass
class Examination:
    """The checks, and what they were made of. A config that is broken gives no providers."""

    checks: list[Check]
    config: Config
    environment: dict[str, str]
    redact: Redactor
    providers: dict[str, Provider] = field(default_factory=dict)


def examine_shell(home: Home, config_path: Path | None) -> Examination:
    config, config_check = _read_config(home, config_path)
    environment, environment_check = _read_environment(home)
    if environment_check is None:
        sources = f" and {home.env_file}" if os.path.exists(home.env_file) else ""
        environment_check = Check(
            "environment",
            "pass",
            f"These checks see only this shell's environment{sources}. A running host keeps the "
            "one that it started with.",
            f"`oysterun doctor --host` compares the two. {RESTART}",
        )
    site = make_site(config or Config(), home, environment)
    found = Examination(
        [config_check, environment_check], config or Config(), environment, site.redact
    )
    if config is not None:
        found.providers = make_providers(config, home, site)
    return _complete(found, home)


def examine_host(host: Host) -> Examination:
    """The files are read again, to tell whether the host is behind them."""
    home = host.home
    config, config_check = _read_config(home, host.config_path)
    if config not in (None, host.config):
        message = f"{host.config_path or home.config} has changed since the host started."
        config_check = Check("config", "warn", message, "Restart the host.")
    environment, environment_check = _read_environment(home)
    if environment_check is None and environment != host.environment:
        message = f"{home.env_file} has changed since the host started."
        environment_check = Check("environment", "warn", message, RESTART)
    message = "These checks see the environment that the running host started with."
    checks = [config_check, environment_check or Check("environment", "pass", message, RESTART)]
    providers = dict(host.sessions.providers)
    found = Examination(checks, host.config, host.environment, host.site.redact, providers)
    return _complete(found, home)


def _complete(found: Examination, home: Home) -> Examination:
    if found.providers:
        found.checks += check_agents(found.config, found.providers)
    if found.config.matrix:
        found.checks.append(_check_matrix(found.config.matrix, home, found.environment))
    found.checks += check_storage(home)
    return found


def _read_config(home: Home, path: Path | None) -> tuple[Config | None, Check]:
    try:
        config = load_config(home, path)
    except SetupError as error:
        return None, Check("config", "fail", str(error), _REPAIR)
    if os.path.exists(file := path or home.config):
        return config, Check("config", "pass", f"{file} is valid.")
    return config, Check("config", "pass", f"There is no {file}, so the defaults apply.")


def _read_environment(home: Home) -> tuple[dict[str, str], Check | None]:
    try:
        return home.environment(), None
    except SetupError as error:
        return dict(os.environ), Check("environment", "fail", str(error), _REPAIR)


def _check_matrix(settings: MatrixSettings, home: Home, environment: dict[str, str]) -> Check:
    problems = check_settings(settings, home, environment)
    if not problems:
        return Check("matrix", "pass", "The settings are valid, and there is an access token.")
    fatal = any(faults(settings))
    try:
        read_token(settings, home, environment)
    except SetupError:
        fatal = True
    return Check(
        "matrix", "fail" if fatal else "warn", " ".join(problems), "Then restart the host."
    )
