from tests.conversation.conftest import fake, lasting_host, make_lasting_host, session, shared

__all__ = ["fake", "lasting_host", "make_lasting_host", "session", "shared"]
