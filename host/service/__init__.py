"""Running the host under the user's service manager."""
