"""Stands in for systemctl, launchctl and loginctl: `stand_in.py STATE_FOLDER PROGRAM ARGUMENT...`

It really runs the service, with only the definition's variables and those that a manager adds.
"""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import psutil

state, program, *arguments = Path(sys.argv[1]), *sys.argv[2:]
with (state / "calls").open("a") as calls:
    print(program, *arguments, file=calls)


def running():
    try:
        process = psutil.Process(int((state / "pid").read_text()))
        return process if process.status() != psutil.STATUS_ZOMBIE else None
    except FileNotFoundError, psutil.NoSuchProcess:
        return None


def stop():
    if process := running():
        process.terminate()
    while running():
        psutil.wait_procs([process], timeout=0.02)
    (state / "pid").unlink(missing_ok=True)


def start(argv, variables):
    env = {name: os.environ[name] for name in ("HOME", "USER", "TMPDIR")} | variables
    with (state / "output").open("a") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(
            argv, env=env, cwd=Path.home(), start_new_session=True, **streams
        )
    (state / "pid").write_text(str(process.pid))


def words(unit, key):
    lines = re.findall(rf"(?m)^{key}=(.*)$", unit)
    return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]


if (state / "unreachable").exists():
    sys.exit("Failed to connect to bus: No medium found")
loaded, process = (state / "pid").exists(), running()
match program, *arguments:
    case "loginctl", *_:
        print("Linger=yes" if (state / "linger").exists() else "Linger=no")
    case "systemctl", "--user", "show", *_:
        active, detail = ("failed", "failed") if loaded else ("inactive", "dead")
        if process:
            active, detail = "active", "running"
        print(f"ActiveState={active}\nSubState={detail}\nMainPID={process.pid if process else 0}")
    case "systemctl", "--user", "restart", name:
        stop()
        unit = (Path(os.environ["XDG_CONFIG_HOME"]) / "systemd/user" / name).read_text()
        argv = [word.replace("$$", "$") for word in words(unit, "ExecStart")]
        start(argv, dict(word.split("=", 1) for word in words(unit, "Environment")))
    case ("systemctl", "--user", "disable", "--now", _) | ("launchctl", "bootout", _):
        stop()
    case "launchctl", "bootstrap", _, path:
        assert not loaded
        plist = plistlib.loads(Path(path).read_bytes())
        start(plist["ProgramArguments"], plist["EnvironmentVariables"])
    case "launchctl", "print", target if target.count("/") == 2:
        if not loaded:
            sys.exit(113)
        print(f"\tstate = running\n\tpid = {process.pid}" if process else "\tlast exit code = 1")
