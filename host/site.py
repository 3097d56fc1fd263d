"""From a config and a home to the providers that they describe. Nothing here writes or runs."""

from host.config import Config
from host.home import Home
from logs.redaction import Redactor, secrets_in
from providers.environment import inherited
from providers.kinds import make_provider
from providers.provider import Provider, Site


def make_site(config: Config, home: Home, environment: dict[str, str] | None = None) -> Site:
    environment = home.environment() if environment is None else environment
    withheld = [config.matrix.access_token_env] if config.matrix else []
    redact = Redactor([*secrets_in(environment), *(environment.get(n, "") for n in withheld)])
    return Site(inherited(environment, withheld), config.packages, home.path, redact)


def make_providers(config: Config, home: Home, site: Site | None = None) -> dict[str, Provider]:
    site = site or make_site(config, home)
    return {name: make_provider(name, p, site) for name, p in config.all_providers.items()}
