"""Finds a test's own processes, however they have detached themselves."""

import contextlib
import os

import psutil

_BEGAN = psutil.Process().create_time()


def processes_under(folder):
    """Live processes whose arguments, working folder or HOME lie in this scratch folder."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid == os.getpid() or process.create_time() < _BEGAN:
                continue
            marks = [*process.cmdline(), process.cwd(), process.environ().get("HOME", "")]
            if any(f"{folder}/" in f"{mark}/" for mark in marks) and is_alive(process.pid):
                found.append(process)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def describe(process):
    try:
        return f"{process.pid}: {' '.join(process.cmdline())}"
    except psutil.Error:
        return f"{process.pid}: gone"
