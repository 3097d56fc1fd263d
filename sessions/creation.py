"""A new session: preflight and readiness, then its room, then its history row."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

from logs.clock import timestamp
from providers.agent import Opening
from providers.events import AgentEvent
from providers.offer import Choices, Prompt
from sessions import pipeline
from sessions.attempt import Attempt
from sessions.events import State, TurnEnd, UserMessage
from sessions.faults import HostError, invalid
from sessions.folders import check_folder, grant_trust, withdraw_trust
from sessions.journal import Timeline
from sessions.pipeline import Runtime
from sessions.records import Candidate, Room, SessionInfo, StartRequest
from sessions.services import Services
from sessions.session import Session
from sessions.store.history import SessionRecord


async def create(
    services: Services, request: StartRequest, register: Callable[[Session], None]
) -> Session:
    """If this fails or is cancelled, it leaves no process, no room and no history row."""
    policy, cwd = services.policy, check_folder(request.cwd)
    name = request.provider or policy.default_provider
    alias = policy.aliases.get(name)
    if alias and request.import_id:
        raise invalid("provider", "To import a conversation, name its provider, not an alias.")
    candidates = alias.candidates if alias else [Candidate(name)]
    agent_id, now = request.agent_id or Path(cwd).name or cwd, timestamp()
    info = SessionInfo(
        session_id=str(uuid.uuid4()),
        name=request.name or agent_id,
        provider=candidates[0].provider,
        alias=name if alias else None,
        agent_id=agent_id,
        cwd=cwd,
        state="idle",
        room=Room("local", ""),
        created_at=now,
        updated_at=now,
    )
    opening = Opening(
        cwd,
        Choices(request.model, request.effort, request.mode or policy.default_mode),
        mode_required=request.mode is not None,
        trusted=bool(request.trust),
        conversation_id=request.import_id,
        copy=request.import_id is not None,
    )
    if request.trust is False:
        await withdraw_trust(services.store, cwd)
    attempt = Attempt(services, "start", info, request.request_id)
    services.take_place(info.session_id)
    try:
        with attempt.logged():
            runtime = await pipeline.bring_up(services, attempt, candidates, opening)
            record = SessionRecord(
                info=info,
                chosen=runtime.choices,
                mode_required=opening.mode_required,
                fallbacks=runtime.fallbacks,
                answered=opening.copy,
            )
            session = Session(
                services, Timeline(services.journal, record, 0, 0, request.request_id)
            )
            register(session)
            await _establish(session, runtime, opening.trusted)
            return session
    except BaseException:
        services.places.discard(info.session_id)
        raise


async def _establish(session: Session, runtime: Runtime, trust: bool) -> None:
    services, info, timeline = session.services, session.record.info, session.timeline
    attempt, room = runtime.attempt, None
    try:
        room = info.room = await pipeline.bind(services, attempt, info.session_id, info.name, None)
        session.record.room_proved = True
        await trio.lowlevel.checkpoint_if_cancelled()  # The last chance for a cancel.
        with attempt.stages.step("history"):
            with timeline.atomically():
                _add_past(timeline, runtime.agent.past)
                session.lifecycle.record_start(runtime)
                timeline.add(State("idle"))
            if trust:
                grant_trust(services.store, info.cwd)
            session.lifecycle.adopt(runtime)
            await services.store.database.sync()
    except BaseException as error:
        timeline.close()
        attempt.known["history_written"] = False
        await runtime.agent.abandon(error)
        with trio.CancelScope(shield=True):
            if room is not None:
                await services.rooms.release(room)
            if timeline.key:  # The row was written, but could not be made to last.
                with suppress(HostError):
                    services.store.eraser.forget(timeline.key)
        raise


def _add_past(timeline: Timeline, past: list[AgentEvent | Prompt]) -> None:
    """An imported conversation, as the turns that it would have been here."""
    message_id = None
    for entry in (*past, None):
        if entry is not None and not isinstance(entry, Prompt):
            timeline.add(entry)
            continue
        if message_id is not None:
            timeline.add(TurnEnd(message_id, "completed"))
        if entry is not None:
            message_id = str(uuid.uuid4())
            timeline.add(UserMessage(message_id, entry.text), State("working", message_id))
    past.clear()
