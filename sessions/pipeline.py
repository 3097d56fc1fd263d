"""Preflight and readiness: the part of start, resume and restart that brings up an agent."""

from dataclasses import dataclass, field, replace

import trio

from providers.agent import Agent, Opening
from providers.commands import Launch
from providers.errors import ProviderError
from providers.events import AuthState
from providers.offer import Choices
from providers.stages import milliseconds_since
from sessions.attempt import Attempt
from sessions.faults import HostError
from sessions.folders import is_trusted
from sessions.jobs import Job
from sessions.records import Candidate, Room
from sessions.rooms import RoomError
from sessions.services import Services


@dataclass
class Runtime:
    """A ready agent. Whoever holds one must close its wire."""

    agent: Agent
    attempt: Attempt
    choices: Choices  # What it was asked for.
    fallbacks: list[Candidate]
    ready_at: float = field(default_factory=trio.current_time)

    def log_failure(self, error: ProviderError) -> None:
        error.redact(self.agent.provider.site.redact)
        if error.returncode is None:
            # The agent's reason may quote the conversation.
            self.attempt.log("runtime_error_after_ready", error.copy(reason=None))
        elif trio.current_time() - self.ready_at <= self.agent.provider.settings.ready_grace:
            self.attempt.log("early_exit_after_ready_grace", error)
        else:
            self.attempt.log("exit_after_ready", error)


async def bring_up(
    services: Services, attempt: Attempt, candidates: list[Candidate], opening: Opening
) -> Runtime:
    """Try the candidates in order. The model and effort of `opening` are for the first alone."""
    (candidate, *rest), asked = candidates, opening.choices
    provider = services.provider(candidate.provider)
    choices = Choices(candidate.model or provider.settings.model).updated(asked)
    attempt.turn_to(provider, choices.model)
    try:
        agent = await _start(services, attempt, replace(opening, choices=choices))
    except ProviderError as error:
        failure = HostError.from_provider(error, provider.name)
        attempt.tried[-1].error = failure.body
        if not (failure.body.retryable and rest):
            failure.body.fallback = "exhausted" if failure.body.retryable else None
            raise failure from None
    else:
        return Runtime(agent, attempt, choices, rest)
    opening = replace(opening, choices=Choices(mode=asked.mode))
    return await bring_up(services, attempt, rest, opening)


async def _start(services: Services, attempt: Attempt, opening: Opening) -> Agent:
    provider = attempt.provider
    trusted = opening.trusted or is_trusted(services.store, provider, opening.cwd)
    ignored = "" if trusted else ", ".join(provider.folder_settings(opening.cwd))
    if ignored and not provider.can_ignore_folder_settings:
        raise ProviderError(
            "invalid_request",
            f"This agent would run what the folder's own settings ({ignored}) tell it to.",
            hint="Read them, then start the session with `trust`.",
            param="trust",
        )
    launch, spare = await _preflight(services, attempt)
    login = None
    if provider.login_stage:
        login = Job(services.nursery, lambda: _check_login(services, attempt, launch))
    else:
        attempt.log("preflight_pass", success=True, phase=attempt.stages.current)
    agent = None
    try:
        agent = await _ready(services, attempt, launch, spare, replace(opening, trusted=trusted))
        checked = await login.result() if login else "unknown"
    except BaseException as error:
        if login is not None:
            await login.abort()
        if left := agent or spare:
            await left.wire.close()
        if isinstance(error, ProviderError):
            error.redact(services.site.redact)
            exited = error.code == "provider_exited"
            attempt.log(
                "early_exit_before_ready" if exited else "runtime_error_before_ready", error
            )
        raise
    if checked != "unknown" and agent.auth_state != "auth_required":
        agent.auth_state = checked
    if ignored:
        agent.notice(
            "untrusted_folder",
            f"This folder is not trusted, so its own settings ({ignored}) were not "
            "loaded. To load them, start a session here with `trust`.",
        )
    attempt.known["ready"] = True
    details = {"agent_version": agent.version} if agent.version else {}
    stages = [*attempt.stages.timings]
    attempt.log("session_ready", None, phase="mode", success=True, stages=stages, **details)
    return agent


async def _ready(
    services: Services, attempt: Attempt, launch: Launch, spare: Agent | None, opening: Opening
) -> Agent:
    provider, stages = attempt.provider, attempt.stages
    stages.limit(provider.settings.ready_timeout)
    agent = spare or await provider.spawn(services.launcher, launch, stages, cwd=opening.cwd)
    try:
        await agent.open(opening, stages)
        return agent
    except BaseException as error:
        await agent.abandon(error)
        if not (spare and spare.wire.failure and isinstance(error, ProviderError)):
            raise
    attempt.note_standby(None)  # The spare died in our hands, which says nothing of a new process.
    await provider.preflight(services.launcher, launch, stages)
    return await _ready(services, attempt, launch, None, opening)


async def _preflight(services: Services, attempt: Attempt) -> tuple[Launch, Agent | None]:
    provider = attempt.provider
    attempt.log("preflight_start", phase="command_resolution")
    try:
        launch = provider.resolve(attempt.stages)
        attempt.resolved(launch)
        if spare := services.standby.take(provider, launch):
            attempt.note_standby(milliseconds_since(spare.born))
            return launch, spare.agent
        await provider.preflight(services.launcher, launch, attempt.stages)
    except ProviderError as error:
        error.redact(services.site.redact)
        attempt.log("preflight_fail", error)
        raise
    return launch, None


async def _check_login(services: Services, attempt: Attempt, launch: Launch) -> AuthState:
    """The end of the preflight, which cannot fail and so may overlap the agent's boot."""
    state: AuthState = "unknown"
    stage = str(attempt.provider.login_stage)
    try:
        with attempt.stages.step(stage, aside=True):
            state = await attempt.provider.check_login(services.launcher, launch)
    finally:
        attempt.log("preflight_pass", success=True, phase=stage, auth_state=state)
    return state


async def bind(
    services: Services, attempt: Attempt, session_id: str, name: str, existing: Room | None
) -> Room:
    try:
        with attempt.stages.step("binding"):
            return await services.rooms.bind(session_id, name, existing)
    except RoomError as error:
        reason = services.site.redact.message(str(error))
        raise HostError(
            "routec_session_start_matrix_binding_required",
            services.site.redact.message(f"The session's room could not be made: {reason}"),
            stage="binding",
            provider_message=reason,
        ) from None
