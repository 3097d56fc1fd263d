"""The kinds of provider. A new kind is a subpackage and one line here."""

from pkgutil import resolve_name

from providers.settings import ProviderSettings
lazy from providers.provider import Provider, Site

# By name, so that reading the config file imports none of them.
KINDS = {
    "claude": "providers.claude.provider:ClaudeProvider",
    "codex": "providers.codex.provider:CodexProvider",
    "acp": "providers.acp.provider:AcpProvider",
}
BUILT_IN = ("claude", "codex")


def make_provider(name: str, settings: ProviderSettings, site: Site) -> Provider:
    kind: type[Provider] = resolve_name(KINDS[settings.kind or name])
    return kind(name, settings, site)
