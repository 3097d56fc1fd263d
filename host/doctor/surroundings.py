"""What a shell and the running host can disagree about, and where they do."""

import hmac
import os
import re
from collections.abc import Iterator, Mapping
from typing import Self

import msgspec

from host.doctor.agents import RESTART, find_launch
from host.doctor.report import Check
from providers.errors import ProviderError
from providers.provider import Provider

_OF_INTEREST = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|AWS)_.*|.*_API_KEY|(?i:.*_proxy)"
    r"|HOME|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_RESTART_HERE = (
    "To give the host this shell's, restart it from here; for a service, run "
    "`oysterun service install` again."
)


class Surroundings(msgspec.Struct, frozen=True):
    """`commands` has each provider's program, if found; `variables`, those that are set.

    In place of each value stands a short digest that only a holder of the API token can make.
    `seal` is that of an empty value, and so tells whether two sets of digests are comparable.
    """

    path: list[str]
    commands: dict[str, str | None]
    variables: dict[str, str]
    seal: str

    @classmethod
    def of(cls, providers: Mapping[str, Provider], token: str) -> Self:
        def digest(value: str) -> str:
            return hmac.new(token.encode(), os.fsencode(value), "sha256").hexdigest()[:8]

        site = next(iter(providers.values())).site
        required = {name for p in providers.values() for name in p.settings.required_env}
        return cls(
            [_printable(folder) for folder in os.get_exec_path(site.environment)],
            {name: _programs(provider) for name, provider in providers.items()},
            {
                _printable(name): digest(value)
                for name, value in site.environment.items()
                if value and (name in required or _OF_INTEREST.fullmatch(name))
            },
            digest(""),
        )


def _programs(provider: Provider) -> str | None:
    try:
        launch = find_launch(provider)
    except ProviderError:
        return None
    cli = launch.env.get("CLAUDE_CODE_EXECUTABLE") if provider.kind == "claude" else None
    return _printable(" with ".join(filter(None, (launch.argv[0], cli))))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def compare(shell: Surroundings, host: Surroundings) -> Iterator[Check]:
    path = _one_sided(shell.path, host.path)
    if not path and [*dict.fromkeys(shell.path)] != [*dict.fromkeys(host.path)]:
        path = ["The folders are the same, but in another order."]
    yield _verdict("path", "PATH is the same", path, _RESTART_HERE)

    commands = [
        f"For {name}, the host finds {theirs or 'nothing'} and this shell {ours or 'nothing'}."
        for name in host.commands | shell.commands
        if (theirs := host.commands.get(name)) != (ours := shell.commands.get(name))
    ]
    yield _verdict("commands", "Each provider's program is the same", commands, _RESTART_HERE)

    variables = _one_sided(sorted(shell.variables), sorted(host.variables))
    changed = [n for n, value in shell.variables.items() if host.variables.get(n, value) != value]
    if changed and shell.seal == host.seal:
        variables.append(f"With another value in the host: {', '.join(sorted(changed))}.")
    yield _verdict("variables", "The agents' variables are the same", variables, RESTART)


def _one_sided(shell: list[str], host: list[str]) -> list[str]:
    sides = {"this shell": (shell, host), "the host": (host, shell)}
    return [
        f"Only in {side}: {', '.join(extra)}."
        for side, (ours, theirs) in sides.items()
        if (extra := [entry for entry in dict.fromkeys(ours) if entry not in theirs])
    ]


def _verdict(subject: str, same: str, differences: list[str], hint: str) -> Check:
    if differences:
        return Check(f"host.{subject}", "warn", " ".join(differences), hint)
    return Check(f"host.{subject}", "pass", f"{same} in the host and in this shell.")
