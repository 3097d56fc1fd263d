"""Redaction, output tails and the startup log."""
