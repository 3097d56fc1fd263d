import time

PATIENCE = 90  # Seconds. Only a failing test waits this long.


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Poll until `condition()` is true, and give its value."""
    deadline = time.monotonic() + timeout
    delay = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(delay)
        delay = min(delay * 1.5, 0.1)
    return value
