"""What an owner can do in a session's room. These run on Trio, and return the reply if any."""

from host.matrix.choices import chosen_answers, chosen_option, is_verdict
from providers.events import Approval, Question
from providers.offer import Choices, Prompt
from sessions.records import SessionInfo
from sessions.session import Session

HELP = """\
Messages and images go to the agent.
!interrupt — end the turn
!stop — end the agent's process; your next message resumes it
!restart — a new process with the same context (!restart fresh drops the context)
!release, !withdraw — send or drop held messages
!rename NAME — name the session and this room
!status — what the session is doing
Begin with !! to send a message that begins with !."""
_CLOSED = "That request is no longer open, so your answer was not used."
_NO_CHOICE = "That is not one of the choices. The end of the request says how to answer."
_WHICH = "Several requests are open, so your answer was not used. Reply or react to one of them."


async def obey(session: Session, command: str, rest: str) -> str | None:
    match command, rest.lower():
        case "interrupt", "":
            if not session.busy:
                return "There is no turn to interrupt."
            await session.interrupt()
            return None  # The end of the turn says so.
        case "stop", "":
            await session.stop()
            return "Stopped. Your next message resumes the session."
        case "restart", "" | "fresh":
            await session.restart(bool(rest))
            return "Restarted."
        case "release" | "withdraw", "":
            if not (held := len(session.info().held)):
                return "No messages are held."
            await (session.release if command == "release" else session.withdraw)(None)
            return None if command == "release" else f"Messages dropped: {held}."
        case "rename", "":
            return "Give the new name too: !rename NAME"
        case "rename", _:
            await session.update(" ".join(rest.split())[:200], Choices())
            return None  # The room's new name says so.
        case "status", "":
            return _status(session.info())
        case "help", _:
            return HELP
    return f"That is not a command here, and was not sent to the agent.\n\n{HELP}"


async def send(session: Session, prompt: Prompt, message_id: str) -> str | None:
    await session.send(prompt, message_id=message_id)
    info = session.info()
    if info.state == "waiting" and message_id in info.queued:
        return "Queued. The agent is still waiting for your answer: reply or react to its request."
    return None


async def fits(session: Session, request_id: str, text: str) -> bool:
    """Whether a plain message, which is no reply, can only be the answer to this request."""
    match _open_requests(session):
        case [Approval() as approval] if approval.approval_id == request_id:
            return is_verdict(text) or chosen_option(approval, text) is not None
        case [Question(blocking=True) as question] if question.question_id == request_id:
            return chosen_answers(question, text) is not None
    return False


async def doubt(session: Session, request_id: str, text: str) -> str | None:
    """Queued as a prompt, a stray "yes" would later agree to whatever the agent asked last."""
    several = len(_open_requests(session)) > 1 and _open_request(session, request_id)
    return _WHICH if several and is_verdict(text) else None


async def reply(session: Session, request_id: str, text: str) -> str | None:
    if not (request := _open_request(session, request_id)):
        return _CLOSED
    return None if await _answer(session, request, text, reaction=False) else _NO_CHOICE


async def react(session: Session, request_id: str, key: str) -> str | None:
    if not (request := _open_request(session, request_id)):
        return _CLOSED
    answered = await _answer(session, request, key, reaction=True)
    return _NO_CHOICE if is_verdict(key) and not answered else None  # Others are just reactions.


async def _answer(
    session: Session, request: Approval | Question, text: str, *, reaction: bool
) -> bool:
    if isinstance(request, Approval):
        if option := chosen_option(request, text):
            await session.approve(request.approval_id, option.option_id, None)
        return option is not None
    if (answers := chosen_answers(request, text, reaction=reaction)) is not None:
        await session.answer(request.question_id, answers)
    return answers is not None


def _open_requests(session: Session) -> list[Approval | Question]:
    return [event for event in session.pending() if isinstance(event, Approval | Question)]


def _open_request(session: Session, request_id: str) -> Approval | Question | None:
    for event in _open_requests(session):
        if request_id == (event.approval_id if isinstance(event, Approval) else event.question_id):
            return event
    return None


def _status(info: SessionInfo) -> str:
    facts = {
        "State": info.state,
        "Agent": info.provider,
        "Model": info.model,
        "Mode": info.mode,
        "Folder": info.cwd,
        "Login": "needed" if info.auth_state == "auth_required" else None,
        "Open requests": len(info.pending),
        "Queued": len(info.queued),
        "Held": len(info.held),
        "Session": info.session_id,
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
