"""The HTTP API. Everything here runs on the asyncio thread."""
