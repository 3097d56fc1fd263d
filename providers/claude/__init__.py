"""Claude: ACP, plus its package, its login and its own extensions."""
