"""What a running host is made of, as its interfaces see it."""

from dataclasses import dataclass
from pathlib import Path

from host.config import Config
from host.crossing import Crossing
from host.feed import Feed
from host.home import Home
from providers.provider import Site
from sessions.manager import Sessions


@dataclass(frozen=True)
class Host:
    config: Config
    config_path: Path | None  # As given with --config.
    home: Home
    url: str  # Where this machine reaches the host.
    token: str
    environment: dict[str, str]  # As the host was started with, its own secrets included.
    site: Site  # Holds the redactor, and the environment that children get.
    sessions: Sessions  # Its async methods run on Trio.
    crossing: Crossing
    feed: Feed  # For the asyncio thread.
