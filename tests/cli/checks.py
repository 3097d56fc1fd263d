import json


def succeeds(done):
    """Gives stdout."""
    assert done.returncode == 0, done.stderr
    return done.stdout


def json_of(done):
    return json.loads(succeeds(done))


def fails_in_one_line(done, *words, code=1):
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    [line] = done.stderr.splitlines()
    for word in words:
        assert word in line
