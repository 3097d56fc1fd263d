"""The routes of sessions. Each is one call into `sessions`."""

import trio

from host.context import Host
from host.http import messages as m
from host.http.replies import events_json
from host.http.routing import Routes
from providers.offer import Choices, Offer, Prompt
from sessions.records import SessionInfo, StartRequest, StartResult

routes = Routes()


@routes.json("POST", "/session/start")
async def start(host: Host, request: StartRequest) -> StartResult:
    """Start an agent in a folder. The reply comes once the session works, or has left nothing."""
    return await host.sessions.start(request)


@routes.json("POST", "/session/cancel")
async def cancel(host: Host, request: m.CancelStart) -> m.Done:
    """Cancel the start that has this `request_id`."""
    await host.sessions.cancel(request.request_id)
    return m.Done()


@routes.json("POST", "/session/resume")
async def resume(host: Host, request: m.SessionRef) -> StartResult:
    """Give a session a process, unless it has one."""
    return await host.sessions.get(request.session_id).resume()


@routes.json("POST", "/session/restart")
async def restart(host: Host, request: m.Restart) -> StartResult:
    """Give a session a new process, with the same id, room and context."""
    return await host.sessions.get(request.session_id).restart(request.fresh)


@routes.json("POST", "/session/stop")
async def stop(host: Host, request: m.SessionRef) -> SessionInfo:
    """End a session's processes. Its history stays."""
    session = host.sessions.get(request.session_id)
    await session.stop()
    return session.info()


@routes.json("POST", "/session/delete")
async def delete(host: Host, request: m.SessionRef) -> m.Done:
    """Stop a session, and remove its conversation."""
    await host.sessions.delete(request.session_id)
    return m.Done()


@routes.json("POST", "/session/update")
async def update(host: Host, request: m.Update) -> SessionInfo:
    """Change a session's name, model, reasoning effort or mode."""
    session = host.sessions.get(request.session_id)
    await session.update(request.name, Choices(request.model, request.effort, request.mode))
    return session.info()


@routes.json("POST", "/session/send", status=202)
async def send(host: Host, request: m.Send) -> m.Accepted:
    """Store a message, and deliver it once."""
    session, prompt = host.sessions.get(request.session_id), Prompt(request.text, request.images)
    return m.Accepted(*await session.send(prompt, request.message_id, request.steer))


@routes.json("POST", "/session/interrupt")
async def interrupt(host: Host, request: m.SessionRef) -> SessionInfo:
    """End the running turn, and hold what is queued."""
    session = host.sessions.get(request.session_id)
    await session.interrupt()
    return session.info()


@routes.json("POST", "/session/approve")
async def approve(host: Host, request: m.Approve) -> SessionInfo:
    """Answer an approval, with one of its options or with the narrowest for a decision."""
    session = host.sessions.get(request.session_id)
    await session.approve(request.approval_id, request.option_id, request.decision)
    return session.info()


@routes.json("POST", "/session/answer")
async def answer(host: Host, request: m.Answer) -> SessionInfo:
    """Answer or skip a question."""
    session = host.sessions.get(request.session_id)
    await session.answer(request.question_id, request.answers)
    return session.info()


@routes.json("POST", "/session/release")
async def release(host: Host, request: m.HeldMessages) -> SessionInfo:
    """Queue one held message again, or all of them."""
    session = host.sessions.get(request.session_id)
    await session.release(request.message_id)
    return session.info()


@routes.json("POST", "/session/withdraw")
async def withdraw(host: Host, request: m.HeldMessages) -> SessionInfo:
    """Drop one held or queued message, or all that are held."""
    session = host.sessions.get(request.session_id)
    await session.withdraw(request.message_id)
    return session.info()


@routes.json("GET", "/session/status")
async def status(host: Host, request: m.SessionRef) -> SessionInfo:
    """A session as it is now."""
    return host.sessions.get(request.session_id).info()


@routes.json("GET", "/session/offer")
async def offer(host: Host, request: m.SessionRef) -> Offer:
    """The models, efforts, modes and slash commands of a session's agent."""
    return await host.sessions.get(request.session_id).offer()


@routes.json("GET", "/session/pending")
async def pending(host: Host, request: m.SessionRef) -> m.Transcript:
    """The open approvals and questions, and the messages that are queued or held."""
    return m.Transcript(events_json(host.sessions.get(request.session_id).unfinished()))


@routes.json("GET", "/session/transcript")
async def transcript(host: Host, request: m.Page) -> m.Transcript:
    """The first `limit` events after `after`, else the last before `before`; oldest first."""
    page = await trio.to_thread.run_sync(
        host.sessions.store.events, request.session_id, request.after, request.before, request.limit
    )
    return m.Transcript(events_json([data for _, _, data in page]))


@routes.json("GET", "/session/images")
async def images(host: Host, request: m.ImageRef) -> m.Images:
    """The images that were sent with a message."""
    return m.Images(host.sessions.get(request.session_id).inbox.read(request.message_id).images)


@routes.json("GET", "/sessions")
async def sessions(host: Host, request: m.ListSessions) -> m.SessionList:
    """The history, newest first."""
    found = await host.sessions.history(
        request.limit, request.before, request.q, request.ref, request.running
    )
    snippets = {info.session_id: snippet for info, snippet in found if snippet}
    return m.SessionList([info for info, _ in found], snippets)
