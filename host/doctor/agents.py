"""Checks of the providers and their packages, made by reading files alone."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from host.config import Config
from host.doctor.report import Check, Status
from providers.commands import Launch, as_argv, interpreter, matches
from providers.errors import ProviderError
from providers.kinds import make_provider
from providers.packages import PACKAGES
from providers.provider import Provider

RESTART = "The host reads its environment once: after setting or changing a key, restart the host."
_ADAPTER_NODE = 22


def check_agents(config: Config, providers: Mapping[str, Provider]) -> Iterator[Check]:
    optional = optional_providers(config, providers)
    usable = []
    for name, provider in providers.items():
        checks = [*_check_provider(provider, name in optional, name == config.default_provider)]
        yield from checks
        if name not in optional and all(check.status != "fail" for check in checks):
            usable.append(name)
    for name in PACKAGES:
        users = [p.name for p in providers.values() if _managed_package(p) == name]
        yield _check_package(name, config.packages, users, optional)
    if usable:
        yield Check(
            "providers",
            "pass",
            f"Usable: {', '.join(usable)}. None was run, so passing does not certify an adapter.",
            f"To exercise one, run `oysterun conformance {usable[0]}`.",
        )
    else:
        hint = "Run `oysterun install`, or follow the hints of the providers' checks."
        yield Check("providers", "fail", "No provider is usable.", hint)


def optional_providers(config: Config, providers: Mapping[str, Provider]) -> set[str]:
    """The built-in providers that the user has neither asked for nor installed."""
    named = {
        *config.providers,
        *(c.provider for a in config.aliases.values() for c in a.candidates),
    }
    named |= {config.default_provider} - {Config().default_provider}
    return {
        name
        for name, provider in providers.items()
        if name not in named
        and _managed_package(provider)
        and not os.path.exists(PACKAGES[name].folder(config.packages))
    }


def find_launch(provider: Provider) -> Launch:
    """What a start would run, whether or not its required variables are set."""
    settings = msgspec.structs.replace(provider.settings, required_env=[])
    return make_provider(provider.name, settings, provider.site).resolve()


def _managed_package(provider: Provider) -> str | None:
    if provider.kind == "claude":
        return None if provider.settings.adapter else "claude"
    own = provider.settings.command or matches(provider.kind, provider.environment)
    return None if own else provider.kind


def _check_provider(provider: Provider, optional: bool, default: bool) -> Iterator[Check]:
    prefix = f"provider.{provider.name}"
    try:
        launch = find_launch(provider)
    except ProviderError as error:
        hint = error.hint or f"Install it, or correct `[providers.{provider.name}]`."
        if package := _managed_package(provider):
            hint = error.hint or f"Run `oysterun install {package}`."
        if optional and default:
            hint += " It is the default provider; to use another, set `default_provider`."
        yield Check(f"{prefix}.command", "warn" if optional else "fail", error.message, hint)
    else:
        yield _check_command(f"{prefix}.command", provider, launch)
        if _managed_package(provider) == "claude":
            yield from _check_node(f"{prefix}.node", launch)
    if not optional:
        yield _check_credentials(f"{prefix}.credentials", provider)
    if (home := provider.configured_home) and not os.path.isdir(home):
        # Claude makes its own, and Codex refuses to start.
        status: Status = "fail" if provider.kind == "codex" and not optional else "warn"
        hint = f"Create it, or correct the provider's `home` or {provider.home_variable}."
        yield Check(f"{prefix}.home", status, f"Its home {home} is not a folder.", hint)


def _check_command(name: str, provider: Provider, launch: Launch) -> Check:
    """Arguments are left out, as they may hold a secret."""
    settings = provider.settings
    own = settings.adapter if provider.kind == "claude" else settings.command or provider.kind
    commands = [launch.argv if _managed_package(provider) else own]
    if provider.kind == "claude":  # Its `command` is the CLI that the adapter runs.
        commands.append(settings.command)
    sentences, hint = [], None
    for command in filter(None, commands):
        first, *others = _distinct(matches(as_argv(command)[0], launch.env))
        runner = matches(interpreter(first) or "", launch.env)
        sentences.append(f"Runs {first}{f' with {runner[0]}' if runner else ''}.")
        if others:
            sentences.append(f"Later on PATH, and unused: {', '.join(others)}.")
            hint = "If the first is not the one you want, set `command` to a full path."
    return Check(name, "warn" if hint else "pass", " ".join(sentences), hint)


def _distinct(paths: list[str]) -> list[str]:
    """Without other names for one file, as where /bin is a link to /usr/bin."""
    by_file: dict[str, str] = {}
    for path in paths:
        by_file.setdefault(os.path.realpath(path), path)
    return [*by_file.values()]


def _check_node(name: str, launch: Launch) -> Iterator[Check]:
    """Node's installers put its headers beside it. Behind a shim its version cannot be told."""
    with suppress(OSError, IndexError):
        node = Path(matches("node", launch.env)[0]).resolve()
        header = (node.parents[1] / "include/node/node_version.h").read_bytes()
        major = int(re.findall(rb"#define NODE_MAJOR_VERSION (\d+)", header)[0])
        if major < _ADAPTER_NODE:
            message = (
                f"{node} is Node {major}, and the adapter is made for {_ADAPTER_NODE} or later."
            )
            yield Check(name, "warn", message, "If sessions misbehave, upgrade Node.")


def _check_credentials(name: str, provider: Provider) -> Check:
    unset, login = provider.unset_variables(), provider.login_kind()
    sentences = [
        f"{variable} is {'not set' if variable in unset else 'set'}."
        for variable in provider.settings.required_env
    ]
    if login:
        sentences.append(f"Sessions will use the {login}, which was not validated.")
    message = " ".join(sentences) or "No variable is required, and no login shows in its files."
    if unset:
        return Check(name, "fail", message, f"Set {', '.join(unset)}. {RESTART}")
    if login and "overrides" in login:
        return Check(name, "warn", message, f"To use the account, unset the variable. {RESTART}")
    # Codex names its key's variable in its own config, whether or not that is set.
    key = (login or "").partition("API key in ")[2]
    if provider.kind == "codex" and key and not provider.environment.get(key):
        return Check(name, "warn", f"Codex needs {key}, which is not set.", RESTART)
    hint = f"If it needs a login, run `oysterun login {provider.name}`."
    return Check(name, "pass", message, None if sentences else hint)


def _check_package(name: str, folder: Path, users: list[str], optional: set[str]) -> Check:
    package, title = PACKAGES[name], f"package.{name}"
    if (problem := package.problem(folder)) is None:
        return Check(title, "pass", f"{package.spec} is whole, in {package.folder(folder)}.")
    if not users:
        return Check(title, "pass", f"No provider needs {package.spec}.")
    status: Status = "warn" if optional.issuperset(users) else "fail"
    return Check(title, status, problem, f"Run `oysterun install {name}`.")
