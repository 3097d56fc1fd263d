"""The one way that a time is written down."""

from datetime import UTC, datetime, timedelta


def timestamp(ago: timedelta = timedelta()) -> str:
    """RFC 3339 in UTC. The width is fixed, so these sort as text."""
    return (datetime.now(UTC) - ago).isoformat(timespec="microseconds")[:-6] + "Z"
