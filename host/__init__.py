"""The daemon and its interfaces: HTTP, the app, Matrix and the command line."""

__version__ = "0.1.0"
