"""What an owner's event asks for: a command, an answer to a request, or a prompt."""

import re
from collections.abc import Awaitable, Callable

import msgspec

from host.context import Host
from host.matrix import orders
from host.matrix.account import Account
from host.matrix.client import MatrixError
from host.matrix.control import control
from host.matrix.inbox import Letter
from host.matrix.rooms import HostRooms
from host.matrix.telling import FROM_MATRIX, describe
from host.matrix.waiting import log
from host.matrix.wire import Message
from providers.offer import Image, Prompt
from sessions.faults import HostError
from sessions.session import Session

_IMAGE_LIMIT = 20 << 20
_COMMAND = re.compile(r"\s*!([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)
_ENCRYPTED = (
    "The host cannot read encrypted messages, so this one was not delivered. "
    "Send it again without encryption."
)


class Reader:
    def __init__(
        self, host: Host, account: Account, rooms: HostRooms, save: Callable[[], Awaitable[None]]
    ) -> None:
        self._host, self._account, self._rooms, self._save = host, account, rooms, save
        self._crossing = host.crossing

    async def act(self, letter: Letter) -> str | None:
        """The reply, if any. Raises only what is worth another try."""
        try:
            return await self._act(letter)
        except MatrixError:
            raise
        except HostError as error:
            if error.body.code == "storage_unavailable":
                raise
            return describe(error.body)
        except Exception:
            log.exception("Matrix: cannot act on %s", letter.event.event_id)
            return describe(HostError("internal_error", "The host failed on this message.").body)

    async def _act(self, letter: Letter) -> str | None:
        event = letter.event
        if not event.content:  # Its sender has deleted it.
            return None
        if event.type == "m.room.encrypted":
            return _ENCRYPTED
        try:
            message = msgspec.convert(event.content, Message)
        except msgspec.ValidationError as error:
            return f"This message is malformed, and was not delivered: {error}"
        if event.type == "m.reaction":
            return await self._react(letter, message)
        if event.type != "m.room.message" or message.msgtype == "m.notice":
            return None  # Bots send notices, and answering one could start a loop.
        if message.relation.rel_type == "m.replace":
            return "An edit changes nothing here. Send a new message instead."
        is_text = message.msgtype in ("m.text", "m.emote")
        command = _COMMAND.fullmatch(message.text) if is_text else None
        name, rest = (command[1].lower(), (command[2] or "").strip()) if command else ("", "")
        if self._rooms.is_control(letter.room):
            request_id = FROM_MATRIX + event.event_id
            settings = self._account.settings
            return await self._crossing.to_trio(
                control, self._host, settings, name, rest, request_id
            )
        if not (session := await self._rooms.session_in(letter.room)):
            return None
        if command:
            return await self._crossing.to_trio(orders.obey, session, name, rest)
        if is_text:
            return await self._say(session, letter, message)
        if message.image_type is not None:
            return await self._show(session, letter, message)
        return "Only text and images reach the agent."

    async def _react(self, letter: Letter, message: Message) -> str | None:
        if message.target and not self._rooms.is_control(letter.room):
            request = await self._account.request_in(letter.room, message.target)
            if request and (session := await self._rooms.session_in(letter.room)):
                return await self._crossing.to_trio(
                    orders.react, session, request, message.relation.key
                )
        return None

    async def _say(self, session: Session, letter: Letter, message: Message) -> str | None:
        text = message.text
        if message.target:
            letter.answers = await self._account.request_in(letter.room, message.target)
        elif shown := letter.follows:
            fits = await self._crossing.to_trio(orders.fits, session, shown, text)
            if fits:
                # Written down, or after a crash the same words would go to the agent as a prompt.
                letter.answers = shown
                await self._save()
            elif doubt := await self._crossing.to_trio(orders.doubt, session, shown, text):
                return doubt
        if letter.answers:
            return await self._crossing.to_trio(orders.reply, session, letter.answers, text)
        return await self._send(session, letter, Prompt(re.sub(r"^!(?=!+[A-Za-z])", "", text)))

    async def _show(self, session: Session, letter: Letter, message: Message) -> str | None:
        try:
            data = await self._account.client.download(message.url or "", _IMAGE_LIMIT)
        except MatrixError as error:
            # Another server's file can stay out of reach for ever, and would block the room.
            if not error.code or error.status in (401, 429):
                raise
            return f"The image was not delivered. {error}"
        image = Image(message.image_type or "", data)
        return await self._send(session, letter, Prompt(message.caption, [image]))

    async def _send(self, session: Session, letter: Letter, prompt: Prompt) -> str | None:
        message_id = FROM_MATRIX + letter.event.event_id
        return await self._crossing.to_trio(orders.send, session, prompt, message_id)
