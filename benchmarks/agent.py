"""An agent that costs next to nothing, and speaks both ACP and Codex's protocol.

    burst SHAPE COUNT          writes COUNT deltas as fast as they are read
    flood SHAPE UNTIL          does so until that time
    paced COUNT RATE BEGIN     writes RATE deltas a second from that time, each stamped

With `--exit FILE` it writes the time to that file, and exits before it reads anything.
"""

import json
import os
import sys
import time

from benchmarks.deltas import body_of, delta, last_words

BLOCK = 1000
# As long as the real agents' ids, which are most of a short delta's line.
SESSION, TURN, ITEM = (f"0000000{n}-0000-4000-8000-000000000000" for n in range(3))
ADDRESS = {"threadId": SESSION, "turnId": TURN}
MODES = {"currentModeId": "default", "availableModes": [{"id": "default", "name": "Default"}]}
RESULTS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {}, "authMethods": []},
    "session/new": {"sessionId": SESSION, "modes": MODES},
    "thread/start": {"thread": {"id": SESSION}, "model": "none"},
    "model/list": {"data": []},
    "skills/list": {"data": []},
    "turn/start": {"turn": {"id": TURN}},
}


def encode(**message):
    text = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, separators=(",", ":"))
    return text.encode() + b"\n"


def write(data):
    view = memoryview(data)
    while view:
        view = view[os.write(1, view) :]


def acp_line(text, tool=None):
    content = {"type": "text", "text": text}
    update = {"sessionUpdate": "agent_message_chunk", "content": content}
    if tool:
        update = {"sessionUpdate": "tool_call", "toolCallId": tool, "title": "make"}
        update |= {"status": "completed", "content": [{"type": "content", "content": content}]}
    return encode(method="session/update", params={"sessionId": SESSION, "update": update})


def codex_line(text, tool=None):
    if tool:
        item = {"type": "commandExecution", "id": tool, "command": "make", "status": "completed"}
        params = {**ADDRESS, "item": {**item, "aggregatedOutput": text}}
        return encode(method="item/completed", params=params)
    params = {**ADDRESS, "itemId": ITEM, "delta": text}
    return encode(method="item/agentMessage/delta", params=params)


def template(line, shape, count):
    """Encoded deltas, with `@` for the thousands of each index."""
    indexes, body = (f"@{n:03}" for n in range(count)), body_of(shape)
    return b"".join(line(delta(i, body), i if shape == "tools" else None) for i in indexes)


def burst(line, shape, count):
    blocks, rest = divmod(int(count), BLOCK)
    whole = template(line, shape, BLOCK) if blocks else b""
    last = template(line, shape, rest).replace(b"@", b"%d" % blocks)
    began = time.monotonic()
    for block in range(blocks):
        write(whole.replace(b"@", b"%d" % block))
    write(last)
    return count, began


def flood(line, shape, until):
    whole = template(line, shape, BLOCK)
    began, blocks = time.monotonic(), 0
    while time.monotonic() < float(until):
        write(whole.replace(b"@", b"%d" % blocks))
        blocks += 1
    return blocks * BLOCK, began


def paced(line, count, rate, begin):
    pattern, begin, gap = line(delta("%d", "%.6f")), float(begin), 1 / float(rate)
    for index in range(int(count)):
        time.sleep(max(begin + index * gap - time.monotonic(), 0))
        os.write(1, pattern % (index, time.monotonic()))
    time.sleep(gap)  # Or the end of the turn would crowd the last delta.
    return count, begin


def speak(line, prompt):
    verb, *arguments = prompt[0]["text"].split()
    count, began = {"burst": burst, "flood": flood, "paced": paced}[verb](line, *arguments)
    write(line(last_words(count, began)))


def serve():
    for request in map(json.loads, sys.stdin.buffer):
        if "id" not in request:
            continue
        method = request["method"]
        if method == "session/prompt":
            speak(acp_line, request["params"]["prompt"])
            write(encode(id=request["id"], result={"stopReason": "end_turn"}))
            continue
        write(encode(id=request["id"], result=RESULTS.get(method, {})))
        if method == "turn/start":
            turn = {"threadId": SESSION, "turn": {"id": TURN, "status": "completed"}}
            write(encode(method="turn/started", params=turn))
            speak(codex_line, request["params"]["input"])
            write(encode(method="turn/completed", params=turn))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--exit"]:
        os.write(os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT), b"%.6f" % time.monotonic())
        os._exit(3)
    serve()
