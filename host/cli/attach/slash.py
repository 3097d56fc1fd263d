"""The chat's own slash commands. Any other goes to the agent, as a message. No I/O."""

from typing import NamedTuple

from host.cli.arguments import MODES
from host.cli.base import Misuse
from host.cli.client import Json
from host.cli.listing import choices_in

COMMANDS = {
    "/steer": "Hand TEXT into the running turn",
    "/model": "Show or change the model",
    "/effort": "Show or change the reasoning effort",
    "/mode": "Show or change the mode",
    "/name": "Show or change the session's name",
    "/release": "Deliver the held messages",
    "/withdraw": "Drop the held messages, or else the last one queued",
    "/restart": "Start a new process; `/restart fresh` drops a lost context",
    "/stop": "End the agent's processes",
    "/quit": "Detach",
    "/help": "Show this",
}
_KEYS = {
    "Enter": "Send; during a turn, queue",
    "Alt-Enter": "New line",
    "Ctrl-C": "Interrupt the turn, or clear the line",
    "Ctrl-D": "Detach; the agent carries on",
}


class Action(NamedTuple):
    """A request to post, if any, and what to say once it is done."""

    route: str | None = None
    fields: Json = {}
    said: str = ""


def read(line: str, session: Json, offer: Json) -> Action:
    command, _, argument = line.strip().partition(" ")
    argument = argument.strip()
    match command, argument:
        case "/help", _:
            rows = [f"{key:<11}{about}" for key, about in (_KEYS | COMMANDS).items()]
            return Action(said="\n".join([*rows, "Any other /command goes to the agent."]))
        case "/model" | "/effort" | "/mode" | "/name", "":
            offered = ", ".join(choices_in(offer).get(command[1:], []))
            said = f"The {command[1:]} is {session[command[1:]] or 'the default'}."
            return Action(said=f"{said} Offered: {offered}" if offered else said)
        case "/mode", _ if argument not in MODES:
            raise Misuse(f"There is no mode {argument!r}. Use one of: {', '.join(MODES)}.")
        case "/mode", _ if (
            session["state"] not in ("stopped", "failed") and argument != session["mode"]
        ):
            return Action("/session/update", {"mode": argument})  # The timeline tells of it.
        case "/model" | "/effort" | "/mode" | "/name", _:
            said = f"The {command[1:]} is now {argument}."
            return Action("/session/update", {command[1:]: argument}, said)
        case "/steer", _ if argument:
            return Action("/session/send", {"text": argument, "steer": True})
        case "/withdraw", "" if session["queued"] and not session["held"]:
            return Action("/session/withdraw", {"message_id": session["queued"][-1]})
        case "/release" | "/withdraw", "":
            if not session["held"]:
                return Action(said="No message is held.")
            return Action(f"/session{command}")
        case "/restart", "" | "fresh" | "--fresh":
            return Action("/session/restart", {"fresh": bool(argument)}, "Restarted.")
        case "/stop", "":
            return Action("/session/stop", {}, "Stopped. The next message resumes the session.")
        case _ if command in COMMANDS:
            raise Misuse(f"{command}: {COMMANDS[command]}.")
    return Action("/session/send", {"text": line})


def completions(line: str, offer: Json) -> dict[str, str]:
    command, space, _ = line.partition(" ")
    if not command.startswith("/"):
        return {}
    if space:
        return dict.fromkeys(choices_in(offer).get(command[1:], []), "")
    agents = {f"/{c['name']}": c["description"] for c in offer["commands"]}
    return COMMANDS | {name: about for name, about in agents.items() if name not in COMMANDS}
