"""The daemon and its interfaces: HTTP, the app, Matrix and the command line."""
