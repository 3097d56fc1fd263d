"""What every command shares: common options, help examples and the way to fail."""

from pathlib import Path

import click

from host.home import Home, locate
lazy from host.config import Config, load_config
lazy from host.site import make_providers
lazy from logs.redaction import strip_escapes
lazy from providers.provider import Provider

_CONFIG_KEY = "oysterun.config"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Failure(click.ClickException):
    """Ends the command with exit code 1. The message says what is wrong, then the next step."""

    def format_message(self) -> str:
        return strip_escapes(self.message)


class Misuse(Failure):
    """Exit code 2, in one line: unlike click's own, without the usage text."""

    exit_code = 2


def example(*lines: str) -> str:
    """An `epilog` that click leaves unwrapped."""
    return "\n  ".join(("\b\nExamples:" if len(lines) > 1 else "\b\nExample:", *lines))


def add_config_option[C: click.Command](command: C) -> C:
    """Let a command, and all below it, take `--config`."""
    if not any("--config" in parameter.opts for parameter in command.params):
        click.option(
            "--config",
            type=click.Path(path_type=Path, readable=False),
            metavar="FILE",
            expose_value=False,
            is_eager=True,
            callback=_remember_config,
            help="Use this config file instead of the home's.",
        )(command)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_config_option(subcommand)
    return command


def _remember_config(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is not None:
        ctx.meta[_CONFIG_KEY] = path


def config_path() -> Path | None:
    """The running command's `--config`, wherever on the line it stood."""
    path: Path | None = click.get_current_context().meta.get(_CONFIG_KEY)
    return path and locate(path)


def config() -> Config:
    return load_config(Home(), config_path())


def provider_named(name: str) -> Provider:
    """For a command that runs an agent by itself, with no host."""
    known = make_providers(config(), Home())
    if name not in known:
        raise Failure(f"There is no provider {name!r}. Use one of: {', '.join(known)}.")
    return known[name]
