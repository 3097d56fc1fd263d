"""Random operations and faults on a session, checked against the promises after every step.

No rule waits for the agent, so each step meets whatever the steps before have left under way.
"""

import itertools
import sqlite3
from contextlib import closing, suppress

import psutil
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.conversation.promises import check_at_rest, check_deliveries, replay
from tests.support import error_of, ok, wait_until
from tests.support.processes import is_alive

HARMLESS = ["hello", "SLOW 2", "WAIT", "APPROVALS 2", "ASK", "LATE 2", "TRY exec sleep 600"]
HARMFUL = ["DIE", "SAY half THEN DIE SIGKILL", "FAIL 500"]
NUMBERS = itertools.count()
picks = st.integers(0, 5)


def pick(among, index):
    return [*among][index % len(among)] if among else "unknown"


class Conversation(RuleBasedStateMachine):
    def __init__(self, host, fakes):
        super().__init__()
        self.host, self.fakes, self.session = host, fakes, None
        self.acknowledged, self.seen = {}, []
        self.excused = set()  # The messages whose turns a fault may have failed.
        self.sabotaged = False

    @initialize(kind=st.sampled_from(["codex", "claude"]))
    def start(self, kind):
        self.fake = self.fakes[kind]
        for path in self.fake.state.glob("launch-*"):
            path.unlink()
        self.session = self.host.session(kind)

    @rule(scripts=st.lists(st.sampled_from(HARMLESS + HARMFUL), min_size=1, max_size=3))
    def send(self, scripts):
        for script in scripts:
            message_id = self.post(script)
            if script in HARMFUL:
                self.excused.add(message_id)

    @rule(script=st.sampled_from(HARMLESS))
    def steer(self, script):
        self.post(script, steer=True)

    def post(self, script, **more):
        text = f"message {next(NUMBERS)}\n{script}"
        accepted = self.session.do("send", text=text, **more)
        self.acknowledged[accepted["message_id"]] = text, accepted
        return accepted["message_id"]

    @rule(index=picks)
    def send_again(self, index):
        if self.acknowledged:
            text, accepted = pick(self.acknowledged.values(), index)
            assert self.session.do("send", text=text, message_id=accepted["message_id"]) == accepted

    @rule(verb=st.sampled_from(["interrupt", "stop", "restart", "resume", "release", "withdraw"]))
    def control(self, verb):
        reply = self.session.post(verb)
        if reply.is_error:  # Only by an agent that was killed while it started.
            assert self.sabotaged, reply.text
            assert error_of(reply, 502)["code"] == "provider_exited"
        elif verb == "stop":
            check_at_rest(self.session)
            assert self.host.agent_processes() == []

    @rule(verb=st.sampled_from(["release", "withdraw"]), index=picks)
    def move_one(self, verb, index):
        reply = self.session.post(verb, message_id=pick(self.acknowledged, index))
        assert reply.status_code in ((200, 409) if self.acknowledged else (404,)), reply.text

    @rule(index=picks, decision=st.sampled_from(["allow", "deny"]))
    def respond(self, index, decision):
        asks = [event for event in self.seen if event["type"] in ("approval", "question")]
        for ask in asks[-index:]:
            if ask["type"] == "approval":
                ask_id = ask["approval_id"]
                reply = self.session.post("approve", approval_id=ask_id, decision=decision)
            else:
                ask_id = ask["question_id"]
                reply = self.session.post("answer", question_id=ask_id, answers={})
            was_open = ask_id in replay(self.seen).pending
            assert reply.status_code in ((200, 409) if was_open else (409,)), reply.text

    @rule()
    def let_a_turn_get_under_way(self):
        def under_way():
            story = replay(self.session.transcript())
            return story.turn or not story.having("queued")

        wait_until(under_way, "a queued message to get its turn")

    @rule()
    def kill_the_agent(self):
        self.sabotaged = True
        for process in self.fake.alive():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    @rule(really=picks)
    def kill_the_host(self, really):
        if really == 5:  # Seldom, as a boot is slow.
            self.host.kill()
            self.host.start()
            check_at_rest(self.session)
            assert self.host.agent_processes() == []

    @rule()
    def refuse_writes(self):
        self.sabotaged = True  # It fails a resume that is under way.
        with closing(sqlite3.connect(self.host.home / "host.db", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            error_of(self.session.post("send", text="never stored"), 503)
        wait_until(lambda: self.host.get("/readyz").is_success)

    @invariant()
    def nothing_is_lost_or_changed(self):
        stored = self.session.transcript()
        assert stored[: len(self.seen)] == self.seen
        self.seen, story = stored, replay(stored)
        assert story.texts == {name: text for name, (text, _) in self.acknowledged.items()}
        assert self.sabotaged or {*story.having("failed")} <= self.excused

    @invariant()
    def there_is_one_process_at_most(self):
        # Newest first: if an older one is still alive after that look, the two did overlap.
        assert sum(is_alive(launch.pid) for launch in reversed(self.fake.launches())) <= 1

    def teardown(self):
        if self.session is None:
            return
        try:
            self.session.do("interrupt")
            last = self.session.turn(self.post("SAY still here"))
            assert last.text.endswith("still here") or (self.sabotaged and last.error), last
            self.session.do("stop")
            check_deliveries([check_at_rest(self.session)], [self.fake])
            assert self.host.agent_processes() == []
        finally:
            ok(self.session.post("delete"))


def test_no_sequence_of_operations_and_faults_breaks_a_promise(host):
    fakes = {kind: host.fake(kind) for kind in ("codex", "claude")}
    host.start()
    # Timing is part of each example, so one that fails cannot be shrunk.
    effort = settings(max_examples=12, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Conversation(host, fakes), settings=effort)
