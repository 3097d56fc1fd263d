"""Speed and memory, beside a peer and the agents driven directly. See docs/performance.md."""
