"""A real Synapse on loopback, with its default rate limits."""

import fcntl
import hmac
import itertools
import json
import socket
import subprocess
import sys
from dataclasses import dataclass

import httpx
import platformdirs

from tests.support.waiting import PATIENCE, wait_until

VERSION = "1.167.1"
SECRET = "made-up-registration-secret"
PASSWORD = "made-up password"


def install():
    """Gives the Python of Synapse's own environment, which outlives a run."""
    cache = platformdirs.user_cache_path("oysterun-tests", ensure_exists=True)
    folder = cache / f"synapse-{VERSION}-py{sys.version_info.major}.{sys.version_info.minor}"
    python, whole = folder / "bin" / "python", folder / "installed"
    with (cache / "synapse.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (whole.exists() and python.exists()):
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            pip = [python, "-m", "pip", "install", "--quiet", f"matrix-synapse=={VERSION}"]
            subprocess.run(pip, check=True)
            whole.touch()
    return python


@dataclass
class User:
    """`http` calls the client-server API as this user."""

    id: str
    token: str
    http: httpx.Client

    def rooms(self):
        return set(self.http.get("/joined_rooms").raise_for_status().json()["joined_rooms"])


class Synapse:
    """Its database is a file, so that it can be stopped and started again."""

    def __init__(self, folder):
        self._folder, self._python = folder, install()
        self._numbers, self._clients = itertools.count(), []
        self.process = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.http = self._client(self.url)
        listener = {"port": port, "type": "http", "bind_addresses": ["127.0.0.1"]}
        config = {
            "server_name": "localhost",
            "report_stats": False,
            "signing_key_path": str(folder / "signing.key"),
            "media_store_path": str(folder / "media"),
            "database": {"name": "sqlite3", "args": {"database": str(folder / "synapse.db")}},
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "registration_shared_secret": SECRET,
            "macaroon_secret_key": SECRET,
            "bcrypt_rounds": 4,
        }
        (folder / "homeserver.yaml").write_text(json.dumps(config))
        (folder / "signing.key").write_text(f"ed25519 a_test {'A' * 43}\n")

    def __enter__(self):
        self.start()
        self.admin = self.user("admin", admin=True)
        return self

    def __exit__(self, *_):
        self.stop()
        for client in self._clients:
            client.close()

    def start(self):
        if self.process:
            return
        argv = [self._python, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml"]
        log = self._folder / "synapse.log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(argv, cwd=self._folder, env={}, stdout=out, stderr=out)

        def answers():
            assert self.process.poll() is None, log.read_text()[-3000:]
            try:
                return self.http.get("/health").is_success
            except httpx.TransportError:
                return False

        wait_until(answers, "Synapse")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait(PATIENCE)
            self.process = None

    def user(self, role, *, admin=False):
        """A new account, and so a fresh rate budget."""
        name, path = f"{role}{next(self._numbers)}", "/_synapse/admin/v1/register"
        nonce = self.http.get(path).json()["nonce"]
        signed = "\0".join([nonce, name, PASSWORD, "admin" if admin else "notadmin"])
        mac = hmac.new(SECRET.encode(), signed.encode(), "sha1").hexdigest()
        body = {"nonce": nonce, "username": name, "password": PASSWORD, "admin": admin, "mac": mac}
        made = self.http.post(path, json=body).raise_for_status().json()
        token = made["access_token"]
        http = self._client(f"{self.url}/_matrix/client/v3", Authorization=f"Bearer {token}")
        return User(made["user_id"], token, http)

    def shut_down(self, room_id):
        """The purge fails with 500 while a new database's background updates list the room."""
        wait_until(
            lambda: self._administer("DELETE", f"rooms/{room_id}", block=True).is_success,
            "the room to be purged",
        )

    def exempt(self, user):
        """Lift the rate limits for one account, as the admin of a homeserver can."""
        self._administer("POST", f"users/{user.id}/override_ratelimit").raise_for_status()

    def _administer(self, method, path, **body):
        return self.admin.http.request(method, f"{self.url}/_synapse/admin/v1/{path}", json=body)

    def _client(self, url, **headers):
        options = {"timeout": PATIENCE, "trust_env": False, "verify": False}
        self._clients.append(httpx.Client(base_url=url, headers=headers, **options))
        return self._clients[-1]
