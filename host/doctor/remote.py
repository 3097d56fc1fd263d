"""`doctor --host`: the running host's own checks, and how this shell differs from it."""

import msgspec

from host.cli.base import Failure
from host.cli.client import Client
from host.doctor.passive import Examination
from host.doctor.report import Check, Report
from host.doctor.surroundings import Surroundings, compare


def ask_host(shell: Examination) -> list[Check]:
    """Sessions run in the host's environment, so its checks stand in place of the shell's."""
    try:
        client = Client.find()
        report = msgspec.convert(client.get("/doctor"), Report)
        theirs = msgspec.convert(client.get("/doctor/surroundings"), Surroundings)
    except (Failure, ValueError) as error:
        hint = "The other checks are of this shell alone."
        return [*shell.checks, Check("host", "fail", str(error), hint)]
    checks = [Check("host", "pass", f"These checks were made by the host at {client.url}.")]
    checks += report.checks
    if not shell.providers:
        message = f"This shell cannot be compared with the host. {shell.checks[0].message}"
        return [*checks, Check("host.comparison", "fail", message, shell.checks[0].hint)]
    token = client.headers["Authorization"].removeprefix("Bearer ")
    return [*checks, *compare(Surroundings.of(shell.providers, token), theirs)]
