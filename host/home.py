"""The host's home folder, and the private files in it.

Client commands import this, so it stays light.
"""

import errno
import fcntl
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from dotenv.parser import parse_stream

_STEPS: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space"),
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Check its owner and permissions"),
    errno.EROFS: "Make it writable",
}


class SetupError(Exception):
    """The host cannot run as it is set up. The message says why, and what to do."""


class Home:
    """Making one touches no file."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or Path(os.environ.get("OYSTERUN_HOME") or "~/.oysterun")
        self.path = locate(path)
        self.config = self.path / "config.toml"
        self.token = self.path / "token"
        self.database = self.path / "host.db"
        self.log = self.path / "logs" / "oysterun-host.log"
        self.env_file = self.path / "environment"
        self.address = self.path / "address"  # The running host's URL, for client commands.

    def explain(self, error: OSError) -> SetupError:
        """What a file's error means, and what to do about it."""
        step = _STEPS.get(error.errno, "Check the path")
        if error.filename is None:
            return SetupError(f"Cannot read or write: {error.strerror or error}. {step}.")
        path = Path(error.filename)
        if path.is_relative_to(self.path) or path in self.path.parents:
            step += ", or set OYSTERUN_HOME to another folder"
        return SetupError(f"Cannot use {path}: {error.strerror}. {step}.")

    def create(self) -> None:
        if re.search("[\udc80-\udcff]", str(self.path)):  # Errors quote it, in JSON.
            raise SetupError(
                f"The path {str(self.path)!r} is not UTF-8. Set OYSTERUN_HOME to another folder."
            )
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
        try:
            return {**os.environ, **_variables(self.env_file.read_text("utf-8-sig"))}
        except FileNotFoundError:
            return dict(os.environ)
        except OSError as error:
            raise self.explain(error) from None
        except UnicodeError:
            raise SetupError(
                f"{self.env_file}: not UTF-8 text. Save it with the UTF-8 encoding."
            ) from None
        except ValueError as error:
            raise SetupError(f"{self.env_file}, {error}") from None


def _variables(text: str) -> dict[str, str]:
    """A line that would not mean what it does in a shell is refused, and never quoted back."""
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


def locate(path: str | Path) -> Path:
    """The absolute path that a user means. Symlinks stay as the user knows them."""
    try:
        return Path(os.path.expanduser(path)).absolute()
    except FileNotFoundError:
        raise SetupError("The current folder has been removed. Change to another.") from None


def is_absent(path: Path) -> bool:
    """Unlike `exists`, raises for a file that is only out of reach."""
    try:
        path.stat()
    except FileNotFoundError:
        return True
    return False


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
