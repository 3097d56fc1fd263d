import json
import logging
import stat
from contextlib import closing

import pytest

from logs.redaction import Redactor
from logs.startup import PREFIX, HostLog, PathSummary, StartupRecord


@pytest.fixture
def log(tmp_path):
    with closing(HostLog(tmp_path / "host.log", Redactor(["known-value"]), 4000)) as log:
        yield log


def record(**fields):
    return StartupRecord(event="preflight_fail", time="now", **{"attempt_id": "a", **fields})


def test_a_record_is_one_line_of_json_on_disk_at_once(log):
    log.write(record(message='100%s of\n"it" token="abc" known-value'))
    (line,) = log.path.read_text().splitlines()
    message = json.loads(line.removeprefix(PREFIX))["message"]
    assert message == '100%s of\n"it" token=[redacted] [redacted]'


def test_rotation_keeps_whole_recent_lines_in_a_few_private_files(log):
    for number in range(200):
        log.write(record(attempt_id=str(number)))
    files = sorted(log.path.parent.iterdir(), reverse=True)
    assert len(files) == 4
    assert all(file.stat().st_size <= 4000 for file in files)
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    lines = [line for file in files for line in file.read_text().splitlines()]
    kept = [int(json.loads(line.removeprefix(PREFIX))["attempt_id"]) for line in lines]
    assert kept == list(range(kept[0], 200))


def test_the_hosts_own_warnings_are_redacted_with_their_tracebacks(log):
    error = ValueError("known-value")
    log.handle(logging.makeLogRecord({"msg": "failed", "exc_info": (ValueError, error, None)}))
    assert "ValueError: [redacted]" in log.path.read_text()


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_the_path_summary_is_never_the_whole_path(count):
    summary = PathSummary.of(":".join(f"/folder{i}" for i in range(count)))
    assert summary.count == count
    assert len(summary.first) < min(count, 6)
