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
