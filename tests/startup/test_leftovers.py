"""Stubborn children, crowded homes and scarce descriptors."""

import sqlite3
import sys
import threading
from contextlib import closing

import psutil
import pytest

from tests.support import error_of, ok, wait_until


def with_file_limit(host, soft, hard):
    lower = f"import resource as r; r.setrlimit(r.RLIMIT_NOFILE, ({soft}, {hard}))"
    become = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    host.command = [sys.executable, "-c", f"{lower}; {become}", *host.command]


def test_a_silent_child_that_ignores_signals_is_gone_after_each_retry(host):
    fake = host.fake("acp", "stubborn", "hang:initialize", ready_timeout=1)
    host.start()
    for _ in range(2):
        error = error_of(host.try_start(), 502)
        assert (error["code"], error["stage"]) == ("provider_timeout", "initialize")
        assert (error["exit_code"], error["signal"]) == (None, None)
        assert not fake.alive()
    assert host.history() == []


def test_a_preflight_child_that_will_not_leave_is_ended(host):
    fake = host.fake("codex", "stubborn@1", "descendants@1")
    host.session()
    assert [process.pid for process in fake.alive()] == [fake.launches()[1].pid]


@pytest.mark.parametrize("ending", ["failure", "stop", "shutdown"])
def test_the_whole_tree_ends_with_its_runtime(host, ending):
    faults = ["error:session/new"] if ending == "failure" else []
    fake = host.fake("acp", "descendants", *faults)
    host.start()
    if ending == "failure":
        error_of(host.try_start(), 502)
    else:
        session = host.session()
        assert len(fake.alive()) == 8
        session.do("stop") if ending == "stop" else host.stop()
    assert not fake.alive()


def test_an_exit_is_noticed_though_a_grandchild_holds_the_pipes(host):
    fake = host.fake("acp")
    background = f"{sys.executable} -c 'import time; time.sleep(600)' {fake.state} &"
    fake.settings["command"] = ["/bin/sh", "-c", f"{background} echo farewell >&2; exit 4"]
    error = error_of(host.start().try_start(), 502)
    assert (error["code"], error["exit_code"]) == ("provider_exited", 4)
    assert "farewell" in error["stderr_tail"]
    assert not fake.alive()


@pytest.mark.parametrize("launch", [1, 2], ids=["preflight", "runtime"])
def test_a_collision_on_codexs_own_database_is_retried(host, launch):
    fake = host.fake("codex", f"sqlite-busy@{launch}")
    assert host.session().ask("hi").text == "echo: hi"
    assert len(fake.launches()) == 3


def test_a_collision_that_never_ends_is_reported_with_its_reason(host):
    host.fake("codex", "sqlite-busy")
    error = error_of(host.start().try_start(), 502)
    assert (error["code"], error["stage"]) == ("provider_exited", "codex_app_server_initialize")
    assert "sqlite" in error["stderr_tail"]


def test_no_other_exit_is_retried(host):
    fake = host.fake("codex", "exit-at-once")
    assert error_of(host.start().try_start(), 502)["code"] == "provider_exited"
    assert len(fake.launches()) == 1


def test_failed_starts_leak_no_descriptor_and_no_zombie(host):
    host.fake("codex", "exit:thread/start")
    host.fake("claude", "error:session/new")
    process = psutil.Process(host.start().process.pid)

    def fail_both():
        for provider in ("codex", "claude"):
            error_of(host.try_start(provider), 502)

    fail_both()
    descriptors, children = process.num_fds(), host.children()
    for _ in range(3):
        fail_both()
    wait_until(lambda: process.num_fds() <= descriptors, "descriptors to be closed", 10)
    assert host.children() == children


def test_a_low_soft_limit_on_open_files_is_raised(host):
    host.fake("acp")
    with_file_limit(host, 32, 1024)
    sessions = [host.session() for _ in range(10)]
    assert sessions[-1].ask("hi").text == "echo: hi"


def test_the_hard_limit_on_open_files_is_named_and_harms_no_running_session(host):
    host.fake("acp")
    with_file_limit(host, 48, 48)
    first = host.session()
    refusal = next(r for r in (host.try_start() for _ in range(20)) if r.is_error)
    assert "48 open files" in error_of(refusal, 429)["message"]
    assert first.ask("hi").text == "echo: hi"
    first.do("stop")
    assert host.session().ask("hi").text == "echo: hi"


def test_a_start_whose_history_cannot_be_written_leaves_nothing(host, kind):
    fake = host.fake(kind)
    host.start()
    with closing(sqlite3.connect(host.home / "host.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        error = error_of(host.try_start(), 503)
    assert (error["code"], error["stage"]) == ("storage_unavailable", "history")
    assert error["history_written"] is False
    assert not fake.alive()

    session = host.session()
    assert [row["session_id"] for row in host.restart().history()] == [session.id]


def test_the_stages_share_one_ceiling(host):
    fake = host.fake("acp", "gate:initialize", "hang:session/new", ready_timeout=4)
    host.start()
    slow_boot = threading.Timer(2, fake.open_gate)
    slow_boot.start()
    error = error_of(host.try_start(), 502)
    slow_boot.join()
    assert (error["code"], error["stage"]) == ("provider_timeout", "session/new")
    (attempt,) = ok(host.get("/trace", trace_id=error["trace_id"]))["attempts"]
    assert attempt["stages"][-1]["duration_ms"] < 4000
