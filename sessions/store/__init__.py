"""The SQLite database: history, timelines, the search index and traces."""
