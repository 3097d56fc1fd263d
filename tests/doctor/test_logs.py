import json
import signal
import subprocess
from contextlib import closing

import pytest

from host.doctor.logfile import read_lines
from logs.redaction import Redactor
from logs.startup import HostLog, StartupRecord
from tests.support import PATIENCE, error_of


@pytest.fixture
def write(host):
    """Writes numbered records through the host's own writer, which rotates after every few."""
    host.log_path.parent.mkdir(parents=True)
    with closing(HostLog(host.log_path, Redactor(), max_bytes=2000)) as log:

        def add(numbers):
            for n in numbers:
                log.write(StartupRecord(event="session_ready", time="", attempt_id=str(n)))

        yield add


def numbers(lines):
    return [int(json.loads(line)["attempt_id"]) for line in lines]


def test_logs_shows_why_a_start_failed(host):
    host.fake("acp", "exit:session/new", reason="out of cheese")
    host.start()
    trace_id = error_of(host.try_start())["trace_id"]
    with host.log_path.open("ab") as log:
        log.write(b"[host] a \x1b[2Jwarning\n[provider-startup] {cut\n[provider-startup] 7\n")
    done = host.run("logs")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{trace_id[:8]}  acp  early_exit_before_ready  provider_exited" in done.stdout
    for words in ("in session/new", "exit code 3", "stderr| out of cheese", "a warning", "{cut"):
        assert words in done.stdout


def test_the_last_lines_reach_back_into_rotated_files(host, write):
    write(range(12))
    assert host.log_path.with_suffix(".log.2").exists()
    assert numbers(host.run("logs", "--json", "-n", 10).stdout.splitlines()) == [*range(2, 12)]
    assert numbers(host.run("logs", "--json", "--grep", '"1"').stdout.splitlines()) == [1]


def test_following_loses_and_repeats_nothing_across_rotations(host, write):
    write([0])
    with host.popen("logs", "-f", "--json", stdout=subprocess.PIPE) as process:
        try:
            assert numbers([process.stdout.readline()]) == [0]
            for batch in (range(1, 3), range(3, 12), range(12, 21)):
                write(batch)
                assert numbers(process.stdout.readline() for _ in batch) == [*batch]
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
            assert process.stdout.read() == b""
        finally:
            process.kill()


def test_following_waits_for_the_end_of_a_line_and_survives_truncation(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"first \xff\nsec")
    with closing(read_lines(path, 10, "", follow=True)) as lines:
        assert next(lines) == "first \ufffd"
        with path.open("a") as file:
            file.write("ond\n")
        assert next(lines) == "second"
        path.write_text("anew\n")
        assert next(lines) == "anew"


def test_no_log_yet_is_no_failure_and_creates_nothing(host):
    done = host.run("logs")
    assert (done.returncode, done.stdout) == (0, "")
    assert str(host.log_path) in done.stderr
    assert not host.home.exists()
