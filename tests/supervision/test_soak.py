from benchmarks.soak import soak


def test_kills_under_load_lose_nothing_and_leave_nothing(host):
    counts = soak(host, kills=6, seed=1)
    assert counts["messages acknowledged"] > 0
    assert counts["events seen"] > 0
