import json

WITHOUT_TURNS = [
    "command",
    "handshake",
    "session",
    "model",
    "unknown_method",
    "exit_on_closed_stdin",
    "nothing_left_running",
    "clean_stdout",
    "resume",
]
WITH_TURNS = [*WITHOUT_TURNS[:5], "prompt", "streaming", "cancel", *WITHOUT_TURNS[5:]]
TURNS = ("--turns", "--long-prompt", "SLOW")


def run_kit(host, provider, *arguments):
    """Gives each check's status. The kit must leave the home alone, and say if it spends."""
    host.write_config()
    done = host.run("conformance", provider, *arguments)
    print(done.stdout, done.stderr)
    report = json.loads(done.stdout)
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert done.returncode == (not report["ok"]) == ("fail" in statuses.values())
    assert ("spends tokens" in done.stderr) == ("--turns" in arguments)
    assert [path.name for path in host.home.iterdir()] == ["config.toml"]
    return statuses
