"""The first program in a terminal: it takes the PTY as its own, then becomes the shell.

That step belongs between fork and exec, where a threaded process may run no Python. So this is
a script, with the PTY as its stdout. Its plan comes on stdin, since `ps` shows arguments.
"""

import json
import os
import signal
import subprocess
import sys


def main() -> None:
    plan = json.load(sys.stdin)
    os.login_tty(os.dup(1))
    # An ignored signal stays ignored across exec: Python ignores SIGPIPE, and `nohup` SIGHUP.
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    if plan["first"]:
        _run_first(*plan["first"])
    argv, environment = plan["shell"]
    try:
        os.execvpe(argv[0], argv, environment)
    except OSError as error:
        sys.exit(f"The shell {argv[0]} cannot be run: {error.strerror}.")


def _run_first(argv: list[str], environment: dict[str, str]) -> None:
    for number in (signal.SIGINT, signal.SIGQUIT):  # These keys end the command, and not us.
        signal.signal(number, lambda *_: None)
    try:
        subprocess.run(argv, env=environment, check=False)
    except OSError as error:
        print(f"{argv[0]} cannot be run: {error.strerror}.", flush=True)


if __name__ == "__main__":
    main()
