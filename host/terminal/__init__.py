"""A real terminal over a WebSocket. Everything here runs on the asyncio thread."""
