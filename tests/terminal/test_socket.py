"""Getting in, flow control and reattachment."""

import json
from contextlib import suppress

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from host.terminal.pty import MAX_UNREAD_KEYS
from host.terminal.terminals import REPLAY, WINDOW
from tests.support import PATIENCE, ok, wait_until
from tests.terminal.screen import dial


@pytest.mark.parametrize(
    "first", ['{"type": "auth"}', '{"type": "auth", "token": "wrong"}', "{", b"id\n"]
)
def test_without_a_credential_no_shell_starts(shared, first):
    before = set(psutil.Process(shared.process.pid).children())
    with dial(shared) as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send(first)
        while True:
            assert json.loads(socket.recv(PATIENCE))["type"] == "error"
    assert closed.value.rcvd.code == 4401
    assert set(psutil.Process(shared.process.pid).children()) <= before


def test_a_foreign_origin_is_refused(shared):
    with pytest.raises(InvalidStatus, match="403"):
        dial(shared, origin="https://elsewhere.example")


def test_a_header_can_carry_the_credential(shared):
    with dial(shared, additional_headers={"Authorization": f"Bearer {shared.token}"}) as socket:
        socket.send('{"type": "auth"}')
        assert json.loads(socket.recv(PATIENCE))["type"] == "attached"


def test_revoking_a_credential_closes_its_terminal_socket(shared, attach, screen):
    code = ok(shared.post("/auth/code"))["url"].partition("#code=")[2]
    granted = ok(shared.post("/auth/exchange", code=code, label="phone"))
    phone = attach(shared, token=granted["token"])
    assert phone.run("echo in") == "in"
    ok(shared.post("/auth/revoke", credential_id=granted["credential_id"]))
    assert phone.close_code() == 4401
    assert screen.run("echo still in") == "still in"


@pytest.mark.parametrize(
    "text", ["ls\n", '{"type": "resize", "cols": 0, "rows": 1}', '{"type": "ack", "bytes": -1}']
)
def test_a_bad_message_is_refused_and_the_shell_goes_on(screen, text):
    screen.socket.send(text)
    assert screen.message()["error"]["code"] == "invalid_request"
    assert screen.run("echo fine") == "fine"


def test_a_reload_finds_the_same_shell_and_what_it_printed_meanwhile(shared, attach, screen):
    gate, done = shared.root / "gate", shared.root / "done"
    pid = screen.run("echo $$")
    screen.type(f"until [ -e {gate} ]; do sleep 0.05; done; seq 200000; touch {done}\n")
    screen.expect("touch")
    screen.socket.close()
    gate.touch()
    wait_until(done.exists, "the command to finish with nobody watching")
    again = attach(shared, terminal_id=screen.id, cols=111, rows=11)
    assert again.id == screen.id and REPLAY - 10 < again.first["replay"] <= REPLAY
    numbers = [*map(int, again.expect(r"^.*\n200000").split())]
    assert numbers == [*range(numbers[0], 200001)]
    assert again.run("echo $$; stty size") == f"{pid}\n11 111"


def test_an_unknown_or_ended_terminal_gives_a_new_one(shared, attach, screen):
    screen.type("exit\n")
    assert screen.message()["type"] == "exit"
    for old in (screen.id, "never-was"):
        fresh = attach(shared, terminal_id=old)
        assert fresh.id != old and fresh.run("echo new") == "new"


def test_a_second_window_takes_the_terminal_over(shared, attach, screen):
    screen.run("KEPT=yes")
    second = attach(shared, terminal_id=screen.id)
    assert screen.message()["error"]["code"] == "conflict"
    assert screen.close_code() == 4409
    second.expect(">>")
    assert second.run("echo $KEPT") == "yes"


def test_a_flood_waits_for_acks_and_ctrl_c_gets_through(screen):
    screen.run("true")
    screen.type("yes\n")
    while len(screen.output) < WINDOW - 1000:
        screen.receive(ack=False)
    with suppress(TimeoutError):
        while len(screen.output) < 2 * WINDOW:
            screen.receive(timeout=0.5, ack=False)
    assert len(screen.output) < 2 * WINDOW
    screen.type("\x03")
    screen.send(type="ack", bytes=len(screen.output))
    screen.expect(r"[$#] $")
    assert screen.run("echo calm") == "calm"


def test_a_long_paste_comes_back_whole_from_a_program_that_echoes_it(screen):
    paste = "".join(f"{number:07}," for number in range(3 * WINDOW // 8))
    screen.type(f"stty raw -echo; echo rea''dy; head -c {len(paste)}; echo .\n")
    screen.expect("ready\n")
    for start in range(0, len(paste), 65536):
        screen.type(paste[start : start + 65536])
    assert screen.expect(r"^([^.]*+)\.") == paste


def test_keys_that_nobody_reads_are_refused_past_the_limit(screen):
    screen.type("stty raw -echo; echo rea''dy; exec sleep 600\n")
    screen.expect("ready")
    for _ in range(MAX_UNREAD_KEYS // 65536 + 4):
        screen.type("x" * 65536)
    assert screen.message()["error"]["code"] == "too_large"
