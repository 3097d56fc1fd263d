from providers.packages import PACKAGES
from tests.cli.checks import fails_in_one_line, succeeds

# `npm install --prefix FOLDER ...`
NPM = """#!/bin/sh
until [ -e "$HOME/go" ]; do sleep 0.05; done
mkdir -p "$3/node_modules/@openai/codex-any/vendor/any/bin"
cp "$0" "$3/node_modules/@openai/codex-any/vendor/any/bin/codex"
"""


def put_npm(host, script):
    npm = host.root / "bin" / "npm"
    npm.unlink(missing_ok=True)
    npm.write_text(script)
    npm.chmod(0o755)


def test_install_shows_progress_and_then_does_nothing_again(host, terminal):
    put_npm(host, NPM)
    screen = terminal(host, "install", "codex")
    screen.expect(f"Installing {PACKAGES['codex'].spec}")
    (host.user_home / "go").touch()
    assert screen.wait() == 0
    assert screen.text.startswith("codex: installed")
    put_npm(host, "#!/bin/sh\nexit 1\n")
    assert "already installed" in succeeds(host.run("install", "codex"))


def test_login_before_install_says_to_install(host):
    fails_in_one_line(host.run("login", "claude"), "oysterun install")
