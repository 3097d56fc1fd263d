from contextlib import closing

from sessions.store.schema import open_untouched
from tests.support import ok


def test_a_search_finds_names_in_any_case_and_counts_only_what_it_lists(host):
    host.fake("acp")
    running, stopped = host.session(name="Élan"), host.session(name="Plain")
    for session in (running, stopped):
        session.ask("walrus")
    stopped.do("stop")

    def search(**query):
        return [info["session_id"] for info in ok(host.get("/sessions", **query))["sessions"]]

    assert search(q="élan") == search(q="walrus", running="true", limit=1) == [running.id]
    assert search(q="pLAIN") == [stopped.id]


def test_the_index_stays_in_few_segments_as_it_grows(host):
    host.fake("acp")
    host.session().ask("STREAM 200000")  # About 160 passages, each a segment until it is merged.
    assert ok(host.get("/sessions", q="199999"))["sessions"]
    with closing(open_untouched(host.home / "host.db")) as database:
        [(segments,)] = database.execute("SELECT count(DISTINCT segid) FROM search_idx")
    assert segments < 16
