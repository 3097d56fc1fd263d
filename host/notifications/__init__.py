"""A webhook for when a session needs its owner."""
