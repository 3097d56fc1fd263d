"""The host's home folder, and the private files in it.

Client commands import this, so it stays light.
"""

import fcntl
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class SetupError(Exception):
    """The host cannot run as it is set up. The message says why, and what to do."""


class Home:
    """Making one touches no file."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or Path(os.environ.get("OYSTERUN_HOME") or "~/.oysterun")
        self.path = Path(os.path.expanduser(path)).absolute()
        self.config = self.path / "config.toml"
        self.token = self.path / "token"
        self.database = self.path / "host.db"
        self.log = self.path / "logs" / "oysterun-host.log"
        self.env_file = self.path / "environment"
        self.address = self.path / "address"  # The running host's URL, for client commands.

    def create(self) -> None:
        for folder in (self.path, self.log.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the home's one host. The kernel frees the lock however that host ends."""
        with open(self.path / "lock", "w", opener=_private) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(
                    f"Another host is already serving {self.path}. "
                    "Stop it, or set OYSTERUN_HOME to another folder."
                ) from None
            yield

    @contextmanager
    def advertising(self, url: str) -> Iterator[None]:
        """Say where the host listens. The lock on the file shows that it still does."""
        draft = self.address.with_name(".address")
        write_private(draft, url)
        with draft.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            draft.replace(self.address)
            try:
                yield
            finally:
                self.address.unlink(missing_ok=True)

    def running_url(self) -> str | None:
        """Not that of a host that was killed: whoever has its port now must not get the token."""
        with suppress(FileNotFoundError), self.address.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read().strip()
        return None

    def read_token(self) -> str:
        return self.token.read_text("utf-8-sig", errors="replace").strip()

    def environment(self) -> dict[str, str]:
        """This process's variables, overlaid with those of the home's environment file."""
        if not self.env_file.exists():
            return dict(os.environ)
        try:
            return {**os.environ, **_variables(self.env_file.read_text("utf-8-sig"))}
        except (OSError, UnicodeError) as error:
            raise SetupError(f"{self.env_file} is not readable UTF-8 text: {error}") from None
        except ValueError as error:
            raise SetupError(f"{self.env_file}, {error}") from None


def _variables(text: str) -> dict[str, str]:
    """A line that would not mean what it does in a shell is refused, and never quoted back."""
    from dotenv.parser import parse_stream

    variables = {}
    for name, value, (source, line), broken in parse_stream(io.StringIO(text)):
        where = f"line {line + source[: -len(source.lstrip())].count(chr(10))}"
        if broken or "\0" in source or (name and value is None):
            raise ValueError(f"{where}: expected NAME=value, with any quotes closed.")
        if name and value is not None:
            literal = source.partition("=")[2].lstrip().startswith("'")
            if not literal and re.search(r"^~/|\$[{A-Za-z_]", value):
                raise ValueError(
                    f"{where}: $NAME and ~ are not expanded here. Write the value of {name} out, "
                    "or put it in single quotes to keep it as it is."
                )
            variables[name] = value
    return variables


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that no reader and no crash sees half of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=_private) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
