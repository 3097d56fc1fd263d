"""A host with a Matrix account."""

TOKEN = "OYSTERUN_MATRIX_TOKEN"


def connect(host, synapse, owner, *, url=None, account=None, limited=True, **settings):
    """Gives the account. Unless `limited`, Synapse exempts it, and the host is told so."""
    account = account or synapse.user("host")
    if not limited:
        synapse.exempt(account)
        settings = {"message_burst": 1000, "messages_per_second": 1000} | settings
    host.env[TOKEN] = account.token
    host.config["matrix"] = {
        "homeserver": url or synapse.url,
        "user_id": account.id,
        "owners": [owner.id],
        "folders": [str(host.folder)],
        **settings,
    }
    return account


def open_session(host, owner, **body):
    """A new session, and its room as the owner sees it."""
    session = host.session(**body)
    return session, owner.join(session.started["room"]["id"])


def room_notices(session):
    events = session.transcript()
    return "\n".join(e["text"] for e in events if e["type"] == "notice" and e["kind"] == "room")
