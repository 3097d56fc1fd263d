"""Where Gemini CLI 0.72 and opencode 1.19 part from plain ACP: `imitation.py NAME STATE_DIR`.

Prompts: `FAIL STATUS` fails as the model service's error would, `REFUSE` is a plain error reply,
`MISS NAME` acts and then finds no such resource, and `NOTIFY JSON` sends that as the params of a
session/update. Anything else is echoed.
"""

import json
import sys
import uuid
from pathlib import Path

NAME, STATE = sys.argv[1], Path(sys.argv[2])
MODES = {"gemini": ["default", "autoEdit", "yolo", "plan"], "opencode": ["build", "plan"]}[NAME]
UPSTREAM_WORDS = "words of the model service"


class Refusal(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(session_id, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": session_id, "update": update})


def settings(mode=MODES[0]):
    if NAME == "gemini":
        return {"modes": {"currentModeId": mode, "availableModes": [{"id": m} for m in MODES]}}
    option = {"id": "mode", "currentValue": mode, "options": [{"value": m} for m in MODES]}
    return {"configOptions": [option]}


def upstream_failure(status):
    if NAME == "gemini":
        return Refusal(status, json.dumps({"error": {"code": status, "message": UPSTREAM_WORDS}}))
    return Refusal(-32603, f"Internal error: {UPSTREAM_WORDS}", {"errorName": "APIError"})


def prompt(session_id, text):
    (STATE / session_id).touch()  # Only now is there something to load.
    match text.split(" ", 1):
        case ["FAIL", status]:
            raise upstream_failure(int(status))
        case ["REFUSE"]:
            raise Refusal(-32600, "Not available here")
        case ["MISS", name]:
            say(session_id, "Pushed.")
            raise Refusal(-32002, f"Resource not found: {name}")
        case ["NOTIFY", params]:
            send(method="session/update", params={"sessionId": session_id, **json.loads(params)})
        case _:
            say(session_id, text)
    return {"stopReason": "end_turn"}


def answer(method, params):
    session_id = params.get("sessionId")
    match method:
        case "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        case "session/new":
            return {"sessionId": str(uuid.uuid4()), **settings()}
        case "session/load" if (STATE / session_id).exists():
            return settings()
        case "session/load" if NAME == "gemini":
            raise Refusal(-32603, "Internal error", {"details": "Invalid session identifier."})
        case "session/set_mode":
            say(session_id, f"[MODE_UPDATE] {params['modeId']}")
            return {}
        case "session/set_config_option":
            return settings(params["value"])
        case "session/prompt":
            return prompt(session_id, params["prompt"][0]["text"])
    raise Refusal(-32603, "Internal error")


for request in map(json.loads, sys.stdin):
    if "id" in request:
        try:
            send(id=request["id"], result=answer(request["method"], request["params"]))
        except Refusal as refusal:
            error = dict(zip(("code", "message", "data"), refusal.args, strict=False))
            send(id=request["id"], error=error)
