"""Where psutil on macOS does other than one would expect."""

import os
import subprocess
import sys

import psutil

from providers import sweep
from providers.environment import MARKER


def test_a_process_that_cannot_be_read_does_not_stop_a_sweep(monkeypatch, tmp_path):
    marker, read = f"{tmp_path}:", psutil.Process.environ
    argv = [sys.executable, "-S", "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    env = os.environ | {MARKER: marker}
    with subprocess.Popen(argv, env=env, start_new_session=True, **pipes) as ours:
        ours.stdout.readline()

        def environ(process):
            if process.pid != ours.pid:
                raise SystemError("proc_environ returned a result with an exception set")
            return read(process)

        monkeypatch.setattr(psutil.Process, "environ", environ)
        assert [process.pid for process in sweep.find(marker)] == [ours.pid]
