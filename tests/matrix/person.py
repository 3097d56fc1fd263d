"""Someone with a Matrix client: matrix-nio, behind blocking calls."""

import asyncio
import io

import nio

from tests.support.waiting import wait_until

REQUEST = "org.oysterun.request"


class Person:
    def __init__(self, synapse, role):
        self.user = synapse.user(role)
        self.id = self.user.id
        self._runner = asyncio.Runner()
        self.nio = nio.AsyncClient(synapse.url, self.id)
        self.nio.access_token, self.nio.user_id = self.user.token, self.id

    def close(self):
        self._runner.run(self.nio.close())
        self._runner.close()

    def attempt(self, call):
        return self._runner.run(call)

    def do(self, call):
        response = self.attempt(call)
        assert not isinstance(response, nio.ErrorResponse), response
        return response

    def invitations(self):
        """The names of the rooms to which this person is invited, by id."""
        self.do(self.nio.sync(timeout=0))
        return {room_id: room.name for room_id, room in self.nio.invited_rooms.items()}

    def join(self, room_id):
        self.do(self.nio.join(room_id))
        return Room(self, room_id)

    def join_control_room(self):
        def invited():
            names = self.invitations().items()
            return [room for room, name in names if (name or "").startswith("Oysterun on ")]

        return self.join(wait_until(invited, "the control room")[0])


class Room:
    """A room as one person sees it."""

    def __init__(self, person, room_id):
        self.person, self.id = person, room_id
        self._events, self._position = [], None

    def send(self, content, kind="m.room.message"):
        return self.person.do(self.person.nio.room_send(self.id, kind, content)).event_id

    def say(self, text, reply_to=None):
        relation = {"m.relates_to": {"m.in_reply_to": {"event_id": reply_to}}} if reply_to else {}
        return self.send({"msgtype": "m.text", "body": text, **relation})

    def react(self, event_id, key):
        relation = {"rel_type": "m.annotation", "event_id": event_id, "key": key}
        return self.send({"m.relates_to": relation}, "m.reaction")

    def edit(self, event_id, text):
        new = {"msgtype": "m.text", "body": text}
        relation = {"rel_type": "m.replace", "event_id": event_id}
        return self.send(
            new | {"body": f"* {text}", "m.new_content": new, "m.relates_to": relation}
        )

    def send_image(self, data, caption):
        upload = self.person.nio.upload(io.BytesIO(data), "image/png", "a.png", filesize=len(data))
        uri = self.person.attempt(upload)[0].content_uri
        return self.send({"msgtype": "m.image", "body": caption, "filename": "a.png", "url": uri})

    def state(self):
        events = self.person.do(self.person.nio.room_get_state(self.id)).events
        return {(event["type"], event["state_key"]): event["content"] for event in events}

    def typing(self):
        self.person.do(self.person.nio.sync(timeout=0))
        return self.person.nio.rooms[self.id].typing_users

    def messages(self):
        """The host's messages so far, oldest first."""
        client, forwards = self.person.nio, nio.MessageDirection.front
        while True:
            call = client.room_messages(self.id, self._position, direction=forwards, limit=100)
            page = self.person.do(call)
            self._events += (event.source for event in page.chunk)
            if not page.end or page.end == self._position:
                break
            self._position = page.end
        ours = (event for event in self._events if event["sender"].startswith("@host"))
        return [event for event in ours if event["type"] == "m.room.message"]

    def text(self):
        return "\n".join(event["content"]["body"] for event in self.messages())

    def wait_for(self, words):
        """The first of the host's messages that has these words."""

        def found():
            return [event for event in self.messages() if words in event["content"]["body"]]

        try:
            return wait_until(found, f"{words!r} in the room")[0]
        except AssertionError as error:
            raise AssertionError(f"{error}, which has:\n{self.text()[-2000:]}") from None

    def requests(self, count=1):
        """The event ids of the approvals and questions, once there are that many."""

        def found():
            ids = [event["event_id"] for event in self.messages() if REQUEST in event["content"]]
            return len(ids) >= count and ids

        return wait_until(found, "a request in the room")
