"""The host waits for the client's close. A reset would discard what the client has yet to read."""

import json
import select
import socket

import pytest
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from tests.support import PATIENCE, ok


@pytest.mark.parametrize(
    ("ending", "code"), [("exit", 1000), ("takeover", 4409), ("revoked", 4401)]
)
def test_the_connection_stays_until_the_client_has_answered_the_close(shared, attach, ending, code):
    link = ok(shared.post("/auth/code"))["url"]
    granted = ok(shared.post("/auth/exchange", code=link.partition("#code=")[2], label="phone"))
    uri = parse_uri(shared.url.replace("http", "ws", 1) + "/terminal/ws")
    client = ClientProtocol(uri)
    with socket.create_connection((uri.host, uri.port), PATIENCE) as connection:

        def exchange(until):
            connection.sendall(b"".join(client.data_to_send()))
            events = []
            while not until(events):
                data = connection.recv(65536)
                assert data
                client.receive_data(data)
                events += client.events_received()
            return events

        client.send_request(client.connect())
        exchange(until=bool)
        client.send_text(json.dumps({"type": "auth", "token": granted["token"]}).encode())
        attached = json.loads(exchange(until=bool)[0].data)
        if ending == "exit":
            client.send_binary(b"exit\n")
        elif ending == "takeover":
            attach(shared, terminal_id=attached["terminal_id"])
        else:
            ok(shared.post("/auth/revoke", credential_id=granted["credential_id"]))
        exchange(until=lambda _: client.close_rcvd)
        assert client.close_rcvd.code == code

        assert select.select([connection], [], [], 0.7)[0] == []
        connection.sendall(b"".join(client.data_to_send()))
        assert connection.recv(1) == b""
