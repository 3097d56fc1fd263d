"""Helpers that drive the product from outside, as a user does. Fixtures are in conftest.py."""

from tests.support.fakes import ROOT, Fake
from tests.support.host import Host
from tests.support.replies import error_of, ok
from tests.support.session import Session, Turn
from tests.support.waiting import PATIENCE, wait_until

__all__ = ["PATIENCE", "ROOT", "Fake", "Host", "Session", "Turn", "error_of", "ok", "wait_until"]
