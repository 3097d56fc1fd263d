"""Sessions in Matrix rooms."""
