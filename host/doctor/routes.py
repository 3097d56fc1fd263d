"""Doctor's checks, made by the running host."""

import trio

from host.context import Host
from host.doctor.report import Report
from host.doctor.surroundings import Surroundings
from host.http.messages import Nothing
from host.http.routing import Routes
lazy from host.doctor.passive import examine_host

routes = Routes()


@routes.json("GET", "/doctor")
async def doctor(host: Host, request: Nothing) -> Report:
    """The passive checks of `oysterun doctor`, in the host's own environment."""
    found = await trio.to_thread.run_sync(examine_host, host)
    return Report.of(found.checks, found.redact)


@routes.json("GET", "/doctor/surroundings")
async def surroundings(host: Host, request: Nothing) -> Surroundings:
    """The host's PATH, its providers' programs, and which of their variables are set."""
    return await trio.to_thread.run_sync(Surroundings.of, host.sessions.providers, host.token)
