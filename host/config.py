"""The config file: its keys, and errors that name the file and the key."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

import msgspec
import platformdirs

from host.home import Home, SetupError
from host.matrix.settings import MatrixSettings
from host.notifications.settings import NotificationSettings
from providers.commands import as_argv
from providers.events import Mode
from providers.kinds import BUILT_IN, KINDS
from providers.settings import ProviderSettings, Word
from sessions.records import Alias


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    listen: str = "127.0.0.1:8802"
    public_url: str | None = None
    allowed_hosts: list[Word] = []
    allowed_origins: list[Word] = []
    default_provider: str = "claude"
    default_mode: Mode = "ask"
    max_sessions: Annotated[int, msgspec.Meta(ge=1)] = 100
    idle_timeout: Annotated[float, msgspec.Meta(ge=0)] = 3600
    trace_retention_days: Annotated[float, msgspec.Meta(gt=0, le=36500)] = 30
    packages_dir: Word | None = None
    providers: dict[str, ProviderSettings] = {}  # Only those that the file lists.
    aliases: dict[str, Alias] = {}
    matrix: MatrixSettings | None = None
    notifications: NotificationSettings | None = None

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(f"//{self.listen}")
        if not parts.hostname or parts.port is None or parts.netloc != self.listen:
            raise ValueError(self.listen)
        return parts.hostname, parts.port

    @property
    def packages(self) -> Path:
        if self.packages_dir:
            return Path(self.packages_dir).expanduser()
        return platformdirs.user_data_path("oysterun") / "packages"

    @property
    def all_providers(self) -> dict[str, ProviderSettings]:
        return {name: ProviderSettings() for name in BUILT_IN} | self.providers


class _BadKey(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


def load_config(home: Home, path: Path | None = None) -> Config:
    """Read `path`, or else the home's config file, which need not exist."""
    file = path or home.config
    try:
        return _parse(file.read_text("utf-8-sig"))
    except OSError as error:
        if path is None and isinstance(error, FileNotFoundError):
            return Config()
        raise home.explain(error) from None
    except UnicodeError:
        raise SetupError(f"{file}: not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except RecursionError:
        raise SetupError(f"{file}: its values are nested too deeply.") from None
    except (tomllib.TOMLDecodeError, _BadKey) as error:
        raise SetupError(f"{file}: {error}") from None


def _parse(text: str) -> Config:
    table = tomllib.loads(text)
    # One by one first, because msgspec's errors leave out the keys of a mapping.
    for section, kind in (("providers", ProviderSettings), ("aliases", Alias)):
        for name, value in _convert(table.get(section, {}), dict[str, Any], section).items():
            _convert(value, kind, f"{section}.{name}")
    config = _convert(table, Config, "")
    _check_addresses(config)
    _check_providers(config)
    _check_aliases(config)
    return config


def _convert[T](value: object, kind: type[T], prefix: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$")
        key = prefix + where.rstrip("`").replace("[...]", "")
        if field := re.fullmatch(
            r"Object (contains unknown|missing required) field `(.*)`", problem
        ):
            key += f".{field[2]}"
            problem = "unknown key" if "unknown" in field[1] else "this key is required"
        if key == ".default_mode":
            problem = f"expected one of {', '.join(get_args(Mode))}"
        raise _BadKey(key.lstrip("."), problem.replace(" | null", "")) from None


def _check_addresses(config: Config) -> None:
    try:
        _ = config.address
    except ValueError:
        raise _BadKey("listen", 'expected a host and a port, such as "127.0.0.1:8802"') from None
    urls = [("public_url", config.public_url)]
    urls += (("allowed_origins", origin) for origin in config.allowed_origins)
    urls += ((f"providers.{name}.probe_url", p.probe_url) for name, p in config.providers.items())
    for key, url in urls:
        if url is not None and not re.fullmatch(r"(?i)https?://[^\s/]+(/\S*)?", url):
            raise _BadKey(key, 'expected a URL, such as "https://example.org"')
    _check_path("packages_dir", config.packages_dir)


def _check_path(key: str, path: str | None) -> None:
    if path is not None and not (path == "~" or path.startswith(("/", "~/"))):
        raise _BadKey(key, "expected an absolute path, or one that begins with ~/")


def _check_providers(config: Config) -> None:
    for name, provider in config.providers.items():
        key, kind = f"providers.{name}", provider.kind or name
        if kind not in KINDS:
            raise _BadKey(f"{key}.kind", f"expected one of {', '.join(KINDS)}")
        if kind not in BUILT_IN and provider.command is None:
            raise _BadKey(f"{key}.command", "this key is required")
        if any(not k or "=" in k or "\0" in k + v for k, v in provider.env.items()):
            raise _BadKey(f"{key}.env", "not a valid variable")
        if kind != "claude" and provider.adapter:
            raise _BadKey(f"{key}.adapter", "only a provider of the kind claude has one")
        if kind == "claude" and len(as_argv(provider.command or [])) > 1:
            raise _BadKey(f"{key}.command", "the adapter passes it no arguments; give one program")
        if kind not in BUILT_IN and provider.home:
            raise _BadKey(f"{key}.home", "set this agent's own variable for it in `env` instead")
        _check_path(f"{key}.home", provider.home)


def _check_aliases(config: Config) -> None:
    providers = config.all_providers
    for name, alias in config.aliases.items():
        if name in providers:
            raise _BadKey(f"aliases.{name}", "a provider already has this name")
        for index, candidate in enumerate(alias.candidates):
            if candidate.provider not in providers:
                key = f"aliases.{name}.candidates[{index}].provider"
                raise _BadKey(key, f"there is no provider named {candidate.provider!r}")
    if config.default_provider not in {*providers, *config.aliases}:
        problem = f"there is no provider or alias named {config.default_provider!r}"
        raise _BadKey("default_provider", problem)
